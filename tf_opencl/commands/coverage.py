"""Show which ops run on the device, or which ops of a model would fall back to the CPU."""

import argparse
from dataclasses import asdict
from pathlib import Path

from tf_opencl.commands import Report, load_plugin, table, typed_path
from tf_opencl.coverage import Page, pages


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model",
        nargs="?",
        type=typed_path,
        metavar="MODEL",
        help="a .keras file or a SavedModel folder",
    )
    parser.add_argument(
        "--import",
        action="append",
        default=[],
        dest="modules",
        metavar="MODULE",
        help="a module or .py file that defines the model's custom classes; may be repeated",
    )
    parser.add_argument("--html", type=typed_path, metavar="FILE", help="write a searchable page")
    parser.add_argument("--markdown", type=typed_path, metavar="FILE", help="write a Markdown page")


def run(arguments: argparse.Namespace) -> Report:
    load_plugin()
    path = arguments.model
    page, data, details = _of_model(path, arguments.modules) if path else _of_registry()
    written = []
    for path, render in ((arguments.html, pages.to_html), (arguments.markdown, pages.to_markdown)):
        if path:
            path.write_text(render(page), "utf-8")
            written.append(f"Wrote {path}.")
    return Report(data, "\n".join([*page.summary, *written] if written else details + page.summary))


def _of_registry() -> tuple[Page, dict[str, object], list[str]]:
    from tf_opencl.coverage import registry

    coverage = registry.measure()
    page, missing = coverage.page(), coverage.missing()
    details = [table([page.header, *sorted(page.rows, key=lambda row: row[0] in missing)])]
    data = {"counts": coverage.counts(), "missing": missing, **asdict(coverage)}
    return page, data, [*details, ""]


def _of_model(path: Path, modules: list[str]) -> tuple[Page, dict[str, object], list[str]]:
    from tf_opencl.coverage import model

    coverage = model.measure(path.expanduser(), modules)
    page, fallbacks = coverage.page(), coverage.fallbacks()
    data = {"fallbacks": [asdict(use) for use in fallbacks], **asdict(coverage)}
    # The page lists the fallbacks first.
    details = [table([page.header, *page.rows[: len(fallbacks)]]), ""] if fallbacks else []
    return page, data, details
