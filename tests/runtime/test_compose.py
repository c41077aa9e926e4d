"""Compose's own service commands, run as separate processes that share only Postgres and Redis."""

import re
import subprocess
from contextlib import ExitStack, closing

import psycopg
import yaml

from tests.servers import (
    ROOT,
    SPANREVIEW,
    Stack,
    environment_for,
    refusal,
    spanreview,
    throwaway_servers,
    wait_for,
)

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
KEYS = {"SPANREVIEW_SECRET_KEY": "s3" * 32, "SPANREVIEW_SIGNING_KEY": "ab" * 32}
ANOTHER_PROGRAMS = {"CELERY_BROKER_URL": "memory://", "CELERY_BROKER": "memory://"}  # To be ignored.


def test_each_service_that_keeps_running_has_a_health_check():
    assert [name for name, service in SERVICES.items() if "healthcheck" not in service] == ["migrate"]


def test_each_service_that_loads_models_keeps_them_in_one_volume():
    for name in ("web", "worker", "io-worker"):
        assert "models:/home/spanreview/.cache" in SERVICES[name]["volumes"], name


def test_each_service_that_erases_reaches_the_backups_that_an_upgrade_makes():
    for name in ("migrate", "web", "worker", "io-worker"):
        assert "backups:/data" in SERVICES[name]["volumes"], name


def test_a_database_user_who_is_not_its_owner_is_told_so(tmp_path):
    with throwaway_servers(tmp_path / "servers") as urls:
        with psycopg.connect(urls["DATABASE_URL"], autocommit=True) as database:
            database.execute("CREATE ROLE guest LOGIN")
        urls["DATABASE_URL"] = urls["DATABASE_URL"].replace("//spanreview@", "//guest@")
        said = refusal(spanreview(tmp_path / "data", "service", "migrate", **urls, **KEYS))
    assert "permission denied for schema public" in said
    assert "ALTER DATABASE spanreview OWNER TO guest" in said


def test_no_secret_is_built_in():
    for service in SERVICES.values():
        for name, value in service["environment"].items():
            if re.search("KEY|PASSWORD|AUTH|DATABASE_URL|REDIS_URL", name):
                assert re.search(r"\$\{\w+:\?", value), name


def test_a_service_without_its_settings_names_what_is_missing(tmp_path):
    assert "SPANREVIEW_SECRET_KEY is not set" in refusal(spanreview(tmp_path, "service", "web"))
    assert "needs DATABASE_URL" in refusal(spanreview(tmp_path, "service", "worker", **KEYS))


def test_the_service_commands_do_the_job_with_no_shared_folder(tmp_path):
    with ExitStack() as cleanup:
        settings = cleanup.enter_context(throwaway_servers(tmp_path / "servers")) | KEYS
        site = Stack(tmp_path / "client", env=settings)
        settings["SPANREVIEW_URL"] = site.url

        def start(name, command, **options):
            assert command[0] == "spanreview"
            assert settings.keys() == SERVICES[name]["environment"].keys()
            arguments = [str(site.port) if word == "8000" else word for word in command[1:]]
            env = environment_for(tmp_path / name, **settings, **ANOTHER_PROGRAMS)
            process = subprocess.Popen([*SPANREVIEW, *arguments], env=env, cwd=ROOT, text=True, **options)
            cleanup.callback(process.wait, timeout=60)
            cleanup.callback(process.terminate)
            return process

        def check(name):
            return start(name, SERVICES[name]["healthcheck"]["test"][1:]).wait()

        assert check("scheduler") == 1
        migration = start("migrate", SERVICES["migrate"]["command"], stdout=subprocess.PIPE)
        assert f"one-time link: {site.url}/" in migration.communicate()[0]
        for name in ("web", "worker", "io-worker", "scheduler"):
            start(name, SERVICES[name]["command"])
        wait_for(site.healthy, "health")

        with closing(site.api) as api:
            api.post("/projects", json={"slug": "apart", "labels": ["MONEY"]}).raise_for_status()
            api.post("/projects/apart/imports", files={"file": ("a.txt", b"Pay $1,200 now.")})
            assert site.processed("apart")["spans"] == 1
        assert (check("worker"), check("scheduler")) == (0, 0)
        assert [path.name for path in tmp_path.iterdir()] == ["servers"]
