"""Speeds up the tests' dbt calls by skipping work that does not affect their results."""

import gc
import os
from functools import cache, partial

from dbt.adapters.events import types as adapter_events
from dbt.events import types as core_events
from dbt_common.behavior_flags import BehaviorFlagRendered
from dbt_common.events.event_manager import EventManager
from dbt_common.tests import enable_test_caching

# Debug lines that no test reads, and that dbt builds even if it does not log them.
UNREAD_EVENTS = {
    adapter_events: """
        AdapterEventDebug CacheAction ConnectionClosed ConnectionReused ConnectionUsed NewConnection
        NewConnectionOpening SQLCommit SQLQuery SQLQueryStatus
    """,
    core_events: "NodeCompiling NodeExecuting NodeStart WritingInjectedSQLForNode",
}


def apply():
    gc.set_threshold(100_000)  # as the command line does
    enable_test_caching()  # parses each macro once
    os.environ["DBT_LOG_LEVEL_FILE"] = "info"
    os.environ["DBT_WRITE_JSON"] = "false"  # unless a test asks for the fixture `artifacts`
    # To name a module, dbt would inspect the whole stack, which is deep under pytest.
    BehaviorFlagRendered._default_source = staticmethod(lambda: "dbt")
    drop_unread_events()


@cache
def name_the_redshift_client():
    """Without a name, the driver walks the whole stack to find one for each connection."""
    import redshift_connector

    redshift_connector.connect = partial(redshift_connector.connect, application_name="tests")


def drop_unread_events():
    unread = {
        getattr(module, name) for module, names in UNREAD_EVENTS.items() for name in names.split()
    }
    for event in unread:
        event.__init__ = lambda *_, **__: None
    fire = EventManager.fire_event

    def fire_event(manager, e, *arguments, **options):
        if type(e) not in unread:
            fire(manager, e, *arguments, **options)

    EventManager.fire_event = fire_event
