"""A hook for MkDocs. It adds what lies outside docs/ to the site, and a reference page for each package."""

import importlib
import re
from pathlib import Path

import griffe
from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]
PACKAGES = ("faq_env", "faq_agents", "faq_analysis")
PAGES = {"README.md": "index.md", "CHANGELOG.md": "changelog.md"}


class FencedExamples(griffe.Extension):
    """Markdown would read a docstring's >>> as a quotation."""

    def on_instance(self, *, obj, **_):
        if obj.docstring:
            obj.docstring.value = re.sub(r"(?m)^>>>.*(\n.+)*", "```pycon\n\\g<0>\n```", obj.docstring.value)


def on_files(files, config):
    for source, page in PAGES.items():
        text = (ROOT / source).read_text("utf-8").replace("](docs/", "](")
        files.append(File.generated(config, page, content=text.replace("](CHANGELOG.md", "](changelog.md")))
    for path in [ROOT / "LICENSE", ROOT / "CITATION.cff", *(ROOT / "scripts").rglob("*.*")]:
        if "__pycache__" not in path.parts:
            files.append(File.generated(config, path.relative_to(ROOT).as_posix(), abs_src_path=str(path)))
    for package in PACKAGES:
        files.append(File.generated(config, f"{package}.md", content=reference(package)))
    return files


def on_page_markdown(markdown, **_):
    """On the site, scripts/ lies beside the pages."""
    return re.sub(r"\]\(\.\./", "](", markdown)


def reference(package):
    entries = (f"::: {package}.{name}" for name in importlib.import_module(package).__all__)
    return "\n\n".join([f"# `{package}`", *entries])
