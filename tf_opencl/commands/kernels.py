"""Write the programs that `bench` would run on a family of chips, as OpenCL C files.

Neither a driver nor TensorFlow is needed. The first line of each file gives its build options. Any
`// edit:` lines give the replacements to make in the driver's binary, as JSON.
"""

import argparse
import json
from pathlib import Path

from tf_opencl import _native
from tf_opencl.benchmarks import opencl, options
from tf_opencl.commands import Report, typed_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_arguments(parser, default="quick")
    parser.add_argument("--target", required=True, type=str.lower, choices=_native.targets())
    parser.add_argument("--output", required=True, type=typed_path, metavar="DIR")


def run(arguments: argparse.Namespace) -> Report:
    _native.check_settings()
    work = options.chosen_work(arguments, is_gpu=arguments.target != "cpu")
    arguments.output.mkdir(parents=True, exist_ok=True)
    files: dict[str, Path] = {}
    for _, precision, suite in work:
        for case in suite:
            first, *others = opencl.record_all(case, precision)
            sources, build_options = first.sources(arguments.target, precision.allow_tf32, others)
            for source in sources:
                if source.text in files:
                    continue
                name = f"{arguments.target}_{len(files):03}_{precision.name}_{source.entry}.cl"
                heading = [f"options: {build_options}", f"first for: {case}, {precision.name}"]
                heading += [f"edit: {json.dumps(edit)}" for edit in source.binary_edits]
                text = "".join(f"// {line}\n" for line in heading) + source.text
                files[source.text] = arguments.output / name
                files[source.text].write_text(text, "utf-8")
    return Report(
        {"target": arguments.target, "files": [str(file) for file in files.values()]},
        f"Wrote {len(files)} programs for {arguments.target} to {arguments.output}",
    )
