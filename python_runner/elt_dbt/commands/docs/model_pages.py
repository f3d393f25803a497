"""Adds facts to the page of each history, dimension and mapped write, generated or not."""

from urllib.parse import quote

from elt_dbt.commands.docs import wording
from elt_dbt.commands.docs.artifacts import LOADS_PAGE, Artifacts, Json, address_of, setting
from elt_dbt.commands.docs.companions import Role, page_id
from elt_dbt.commands.docs.wording import code, link, spell_key
from elt_dbt.names import find_name
from elt_dbt.warehouse.package.materializations import MATERIALIZATIONS

_HISTORY_COLUMNS = wording.validity_columns() | {"_elt_copy": "Tells identical rows apart."}
_DIMENSION_COLUMNS = {
    "is_deleted": "Whether the input no longer has this key.",
    "_elt_erased": "True in the rows of a member that has been erased.",
}
_TYPE_2_COLUMNS = wording.validity_columns() | {
    "is_latest": "Whether this is the key's highest version.",
    "version": "1, 2, 3… for each key.",
}


def describe_models(site: Artifacts) -> None:
    describers = {"history": _history, "dimension": _dimension, "map": _map}
    for node in site.manifest["nodes"].values():
        if family := MATERIALIZATIONS.get(node["config"].get("materialized")):
            facts = describers[family](site, node)
            loads = f"{LOADS_PAGE}#table/{quote(node['name'], safe='')}"
            own = wording.HISTORY_FACTS.sub("", node["description"]).rstrip()
            node["description"] = wording.paragraphs(
                own, f"{facts} The [page of loads]({loads}) charts them."
            )
            site.mark_key(node, site.key(node))


def _history(site: Artifacts, node: Json) -> str:
    def named(role: Role) -> str:
        name = wording.companion(node["alias"], f"_{role}")
        return _linked(site, name, page_id(role, node["unique_id"]))

    site.explain(node, _HISTORY_COLUMNS)
    log = named("log") if setting(node, "load") == "events" else None
    key = spell_key(site.key(node))
    return wording.history_facts(node["name"], key, named("diff"), log, _audit(site))


def _dimension(site: Artifacts, node: Json) -> str:
    surrogate = str(setting(node, "surrogate_key") or f"{node['name']}_sk")
    surrogate = find_name(surrogate, site.columns(node)) or surrogate
    versions = _TYPE_2_COLUMNS if node["config"]["materialized"] == "dimension_t2" else {}
    texts = _DIMENSION_COLUMNS | versions | {surrogate: "Surrogate key. It never changes."}
    site.explain(node, texts)
    lookup = link("elt_dbt.lookup", address_of("macro.elt_dbt.lookup"))
    return (
        f"- Key: {spell_key(site.key(node))}.\n"
        f"- Surrogate key: {code(surrogate)}, which {lookup} finds for a fact.\n"
    ) + wording.audit_fact(_audit(site))


def _map(site: Artifacts, node: Json) -> str:
    lines = [f"- Key: {spell_key(key)}."] if (key := site.key(node)) else []
    if target := setting(node, "target"):
        lines.append(f"- Target: {code(str(target))}. This model has no table of its own.")
    return "\n".join([*lines, wording.audit_fact(_audit(site))])


def _audit(site: Artifacts) -> str:
    return _linked(site, "elt_loads", page_id("audit"))


def _linked(site: Artifacts, name: str, page: str) -> str:
    """A table has a page once it exists."""
    return link(name, address_of(page)) if page in site.manifest["sources"] else code(name)
