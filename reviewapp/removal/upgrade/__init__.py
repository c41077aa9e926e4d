"""The part of the upgrade to cells that follows its migrations."""
