"""`elt-dbt backfill`: loads a source's dated files and its archive, oldest first."""

from elt_dbt.commands.adopt.replaced import Adoptions, adopt_replaced
from elt_dbt.commands.context import CommandContext
from elt_dbt.config.forbidden import find_forbidden
from elt_dbt.errors import ConfigError, did_you_mean
from elt_dbt.ingest.options import RunOptions
from elt_dbt.ingest.pipeline import Pipeline
from elt_dbt.names import find_name
from elt_dbt.results import RunResult
from elt_dbt.warehouse.selection import Selection


def backfill(
    context: CommandContext, source: str, selection: Selection, options: RunOptions
) -> RunResult:
    config, lock = context.config, context.lock
    if not (name := find_name(source, config.sources)):
        raise ConfigError(f"elt.yml has no source {source}.{did_you_mean(source, config.sources)}")
    if config.sources[name].kind == "schema":
        raise ConfigError(
            f"Source {name} is in the warehouse, so it has neither dated files nor an archive. Use"
            " elt-dbt run --as-of to date its loads."
        )
    if name in lock.stale_sources(config):
        raise ConfigError(f"The stubs of {name} are missing or out of date. Run elt-dbt discover.")
    names = selection.enabled(context.parsed(), lock.external_tables(config, name))
    adoptions = adopt_replaced(context, Selection(names), options) if names else Adoptions()
    dbt = context.parsed(for_models=True)
    if forbidden := find_forbidden(config, lock):
        dbt = dbt.with_late(_elt_forbidden=forbidden)
    built = Pipeline(dbt, config, lock, options).run(names)
    built.tables += [] if selection.select else lock.refusals(name)
    if not built.tables:
        built.warnings.append(f"No table of source {name} is selected.")
    return adoptions.added_to(options.result(built))
