"""From the warehouse's catalog to elt.lock, the sources file and the stubs."""
