from tests.api.conftest import both, builds, compiled, load, uncompiled  # noqa: F401
