"""The jobs, in groups that have a mean each."""

from tf_opencl.benchmarks.race import detection, images, records, recurrent, transformers
from tf_opencl.benchmarks.race.work import Job

GROUPS: dict[str, dict[str, Job]] = {
    # The cost model and the shipped tuning table were fitted on these.
    "classic": {
        "lenet": images.lenet,
        "resnet50": images.classifier("ResNet50", "float32"),
        "resnet50_f16": images.classifier("ResNet50", "mixed_float16"),
        "mobilenet_v2": images.classifier("MobileNetV2", "float32"),
        "bert": transformers.bert("float32"),
        "bert_f16": transformers.bert("mixed_float16"),
        "lstm": recurrent.lstm(),
    },
    "wide": {
        "convnext": images.classifier("ConvNeXtTiny", "mixed_bfloat16", adamw=True),
        "efficientnet": images.classifier("EfficientNetB0", "mixed_float16", adamw=True),
        "gpt": transformers.gpt,
        "unet": images.unet,
        "recommender": records.recommender,
        "text_gru": recurrent.text_gru(),
        "tabular": records.tabular,
        "serving": images.serving,
        "generation": transformers.generation,
    },
    "fields": {
        "detection": detection.detection,
        "speech": transformers.speech,
        "graph": records.graph,
        "diffusion": images.diffusion,
    },
    "cudnn": {
        "lstm_cudnn": recurrent.lstm(through_torch=True),
        "text_gru_cudnn": recurrent.text_gru(through_torch=True),
    },
}
JOBS = {name: job for group in GROUPS.values() for name, job in group.items()}


def named(names: list[str]) -> list[str]:
    """The jobs that these names of jobs and groups stand for."""
    groups = GROUPS | {"all": JOBS}
    if unknown := [name for name in names if name not in JOBS and name not in groups]:
        choices = ", ".join([*groups, *JOBS])
        raise ValueError(f"there is no model {unknown[0]}; choose from {choices}")
    return list(dict.fromkeys(job for name in names for job in groups.get(name, [name])))
