"""A hook for MkDocs. It lays the site out like the repository, so that every link works in both."""

from pathlib import Path

from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
PATTERNS = (
    "README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/**/*.md", "docs/*.png", "docs/*.css", "benchmarks/README.md",
    "src/phenotax/public/README.md", "examples/snakemake/Snakefile", "LICENSE", "CITATION.cff",
)  # fmt: skip


def on_files(files, config):
    of_theme = [file for file in files if file.src_dir != config.docs_dir]
    paths = [path.relative_to(ROOT).as_posix() for pattern in PATTERNS for path in sorted(ROOT.glob(pattern))]
    return Files(
        of_theme + [File(path, str(ROOT), config.site_dir, config.use_directory_urls) for path in paths]
    )
