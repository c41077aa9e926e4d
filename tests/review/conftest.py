from tests.mistakes.conftest import admin  # noqa: F401
