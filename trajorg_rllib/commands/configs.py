"""`trajorg configs`."""

from typing import Annotated

from typer import Argument


def configs(
    name: Annotated[str | None, Argument(help="A preset or a YAML file to print in full.")] = None,
) -> None:
    """List the presets, or print one with every setting explained."""
    from trajorg_rllib.study.presets import preset_names, preset_summary

    if name is None:
        for preset in preset_names():
            print(f"{preset:16} {preset_summary(preset)}")
        return
    from trajorg_rllib.study.config import config_model, load_config
    from trajorg_rllib.study.explain import explained_yaml

    config = load_config(name)
    print("# [paper] marks a default from the source paper, [ours] one that it leaves open.\n")
    print(*explained_yaml(config_model(config.system), config.values), sep="\n")
