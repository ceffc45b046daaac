"""The database's versions, for Alembic. A migration that has been released is never edited."""
