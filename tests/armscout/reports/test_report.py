from armscout.reports.report import Answer, Report


def test_a_report_aligns_its_rows_below_the_verdict_and_cannot_steer_a_terminal():
    answer = Answer("Was it safe?", "partly", "With stops", "one stop")
    report = Report("a\x1b[2J", {"A very long label": ["one", "two"], "Short": ["three"]}, [answer])
    assert report.as_text().splitlines() == [
        r"a\x1b[2J",
        "  Was it safe?         With stops: one stop.",
        "",
        "  A very long label one",
        "                    two",
        "  Short             three",
    ]
