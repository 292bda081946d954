"""The model card that every run writes."""

from cmqr.inference.checkpoint import Checkpoint


def model_card(checkpoint: Checkpoint) -> str:
    config, record = checkpoint.config, checkpoint.config.training
    weights = sum(each.numel() for each in checkpoint.network.parameters())
    revisions = config.backbone.revisions
    encoders = ", ".join(
        f"`{name}`" + (f" at `{revisions[name][:12]}`" if name in revisions else "")
        for name in config.backbone.encoders
    )
    kept = (
        f"at epoch {record['best_epoch']}"
        if record["best_epoch"]
        else "untouched, as no epoch matched it"
    )
    score = f"{record['validation']:.3f} on {record['validation_questions']:,} questions"
    tuned = f", starting from `{record['parent']}`" if record["parent"] else ""
    return f"""# {checkpoint.name}

A {config.model.network.upper()} video question answering model, made by `cmqr train`.
Open it with `cmqr app --checkpoint FOLDER`.

| | |
|---|---|
| frozen encoders | {encoders} |
| trained weights | {weights:,} |
| tasks | {", ".join(config.shapes.tasks)} |
| answer list | {len(checkpoint.answers):,} |
| views | {", ".join(config.views) or "none"} |
| training data | {record["questions"]:,} questions on {record["videos"]:,} videos{tuned} |
| validation {record["validation_metric"]} | {score}, {kept} |

The epoch and the temperature were chosen on the validation questions, so that figure flatters the
model. Report `cmqr evaluate` on other videos. `config.json` has every setting.
"""
