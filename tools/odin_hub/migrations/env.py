"""Alembic runs this, inside the transaction that `odin_hub.database` holds."""

from alembic import context

from odin_hub.database import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
