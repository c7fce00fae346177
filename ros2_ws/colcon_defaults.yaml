# The package is the repository's root. A symlink to it from src/ would recurse.
build:
  base-paths: [".."]
test:
  base-paths: [".."]
list:
  base-paths: [".."]
