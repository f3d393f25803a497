"""What the site shows of the package itself."""

from elt_dbt.commands.docs.artifacts import LOADS_PAGE, Json

_WELCOME = f"""\
### History and loads

This project keeps history with elt-dbt. The [page of loads]({LOADS_PAGE}) shows each table's loads,
and the [package's overview](#!/overview/elt_dbt) explains how to read a history and `elt_loads`.

"""


def drop_private_macros(manifest: Json) -> None:
    """dbt lists even hidden macros under "Depends On", and they make up most of the manifest."""
    is_demo = manifest["metadata"]["project_name"] == "elt_dbt"

    def is_shown(macro: Json) -> bool:
        if macro["package_name"] != "elt_dbt":
            return True
        described_in = (macro["patch_path"] or "").replace("\\", "/")
        is_demos = is_demo and not macro["original_file_path"].startswith("macros")
        return is_demos or described_in.startswith("elt_dbt://macros/public/")

    manifest["macros"] = {id: macro for id, macro in manifest["macros"].items() if is_shown(macro)}


def add_welcome(manifest: Json) -> None:
    """Adds our links to dbt's default overview, which is shown if the project has no overview."""
    if default := manifest["docs"].get("doc.dbt.__overview__"):
        default["block_contents"] = _WELCOME + default["block_contents"]
