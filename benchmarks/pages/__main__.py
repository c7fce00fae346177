"""Writes the pages of results from the stored rows. It measures nothing.

python -m benchmarks.pages
"""

from benchmarks.measurement import new_parser
from benchmarks.origin import ROOT
from benchmarks.pages.writer import COMMITS, PAGES, PageError, Writer
from benchmarks.table import replace_file, store_figures


def main() -> None:
    new_parser(__doc__).parse_args()
    writer, failures = Writer(), []
    for page in PAGES:
        try:
            replace_file(ROOT / page, writer.text(page))
        except PageError as error:
            failures.append(
                f"{page} was not written. Change its template to say what the rows show:\n{error}"
            )
    store_figures(COMMITS.stem, dict(sorted(writer.commit_times.items(), key=lambda item: item[1])))
    if failures:
        raise SystemExit("\n\n".join(failures))


if __name__ == "__main__":
    main()
