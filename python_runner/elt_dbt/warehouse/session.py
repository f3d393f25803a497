"""Calls the package's macros with Python's own values, from any thread."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from elt_dbt.errors import EltError
from elt_dbt.warehouse.dbt_errors import explain_failure, package_missing

Report = dict[str, Any]  # what a macro has found, with its `status` and `message`


class Session:
    def __init__(self, adapter: Any, manifest: Any) -> None:
        self._adapter, self.manifest = adapter, manifest
        self.threads: int = adapter.config.threads
        self.target: str = adapter.config.target_name

    @property
    def profile(self) -> dict[str, Any]:
        """What Jinja calls `target`, which has no password."""
        return dict(self._adapter.config.to_target_dict())

    def model(self, name: str) -> Any:
        return self.manifest.ref_lookup.find(name, None, None, self.manifest)

    def relation(self, node: Any) -> Any:
        return self._adapter.Relation.create_from(self._adapter.config, node, type="table")

    def are_there(self, relations: Sequence[Any]) -> list[bool]:
        """Lists each schema once, which also fills dbt's cache before any threads start."""
        with self._connected("listing"):
            listed = {
                place: {each.identifier.lower() for each in self._adapter.list_relations(*place)}
                for place in {(each.database, each.schema) for each in relations}
            }
        return [each.identifier.lower() in listed[each.database, each.schema] for each in relations]

    def tell_macros(self, **variables: Any) -> None:
        """Sets vars for the rest of the session."""
        self._adapter.config.cli_vars = {**self._adapter.config.cli_vars, **variables}

    def begin_batch(self) -> str:
        """Starts a batch under a new invocation_id, as a dbt command would."""
        from dbt_common.invocation import get_invocation_id, reset_invocation_id

        reset_invocation_id()
        self.tell_macros(_elt_batch=None)
        return get_invocation_id()

    def forget_tables(self) -> None:
        """Clears dbt's cache of relations, after a macro has created some."""
        self._adapter.cache.clear()

    def call(self, macro: str, **arguments: Any) -> Any:
        """Calls a macro on a connection of its own, which is rolled back unless it commits."""
        with self._connected(macro):
            return self._adapter.execute_macro(macro, project="elt_dbt", kwargs=arguments)

    def report(
        self, macro: str, node: Any, report: Report | None = None, **arguments: Any
    ) -> Report:
        """Calls a macro in a model's context, as its materialization. The macro fills `report`."""
        from dbt.context.providers import generate_runtime_model_context

        report = {} if report is None else report
        try:
            with self._connected(macro, node):
                context = generate_runtime_model_context(node, self._adapter.config, self.manifest)
                if not (function := context.get("elt_dbt", {}).get(macro)):
                    raise package_missing()
                settings = self._adapter.pre_model_hook(context["config"])
                try:
                    function(report, **arguments)
                finally:
                    self._adapter.post_model_hook(context["config"], settings)
        except EltError:
            if report.get("status") != "refused":
                raise
        return report

    def compile(self, node: Any, *, again: bool = False) -> None:
        from dbt.compilation import Compiler

        if again or not node.compiled:
            with self._connected("compile", node):
                Compiler(self._adapter.config).compile_node(node, self.manifest, write=False)

    def copy_in(self, statement: str, rows: Any) -> None:
        """Within a call, streams a file's bytes to the warehouse."""
        cursor = self._adapter.connections.get_thread_connection().handle.cursor()
        cursor.copy_expert(statement, rows, 2**20)

    @contextmanager
    def _connected(self, purpose: str, node: Any = None) -> Iterator[None]:
        from dbt.adapters.exceptions.connection import FailedToConnectError

        try:
            with self._adapter.connection_named(
                node.unique_id if node else f"elt_dbt {purpose}", node
            ):
                yield
        except EltError:
            raise
        except Exception as error:
            is_lost = isinstance(error, FailedToConnectError) or "IO Error" in str(error)
            raise explain_failure(str(error), is_connected=not is_lost) from error
