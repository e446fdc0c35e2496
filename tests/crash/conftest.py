import shutil
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from tests.crash.cluster import Cluster
from tests.crash.disk import SmallDisk
from tests.crash.people import Person
from tests.crash.stories import STEADY, answer
from tests.support.deployment import Deployment
from tests.support.servers.databases import create_database, new_database_url
from tests.support.servers.services import Postgres, Redis


@pytest.fixture(scope="package")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def redis():
    with Redis() as server:
        yield server


@pytest.fixture(scope="package")
def postgres_template(postgres, shared_model, tmp_path_factory):
    with Redis() as redis:
        url = new_database_url(postgres.url)
        create_database(url)
        deployment = Deployment(tmp_path_factory.mktemp("template"), url, shared_model.url, REDIS_URL=redis.url)
        deployment.token = deployment.new_token("tester")
    return deployment


@pytest.fixture(scope="package")
def sqlite_template(shared_model, tmp_path_factory):
    deployment = Deployment(tmp_path_factory.mktemp("template"), "", shared_model.url)
    deployment.token = deployment.new_token("tester")
    return deployment


@pytest.fixture
def scaled(postgres, postgres_template, redis, model, tmp_path):
    """`scaled(webs, workers, **variables)` starts a cluster on a PostgreSQL and a Redis that the test may stop.

    It reaches PostgreSQL `through` the address of a proxy or a pooler, if one is given.
    """
    clusters = []

    def start(webs=1, workers=1, through=None, **variables):
        url = new_database_url(postgres.url)
        create_database(url, postgres_template.database_url)
        if through:
            url = urlsplit(through)._replace(path=urlsplit(url).path).geturl()
        cluster = Cluster(tmp_path, url, model.url, postgres_template.token, **{"REDIS_URL": redis.url} | variables)
        clusters.append(cluster)
        for add in [cluster.add_web] * webs + [cluster.add_worker] * workers:
            add()
        return cluster.ready()

    yield start
    for cluster in clusters:
        cluster.close()
        print(cluster.output[-20_000:])
    if not postgres.answers():
        postgres.start()


def _embedded(template, model, home):
    with SmallDisk(home, 512) as disk:
        shutil.copytree(template.home, disk.path, dirs_exist_ok=True)
        cluster = Cluster(home, "", model.url, template.token, TEST_DISK=disk.holder_id, TMPDIR=home)
        cluster.disk = disk
        try:
            cluster.add_web()
            yield cluster.ready()
        finally:
            cluster.close()
            print(cluster.output[-20_000:])


@pytest.fixture
def embedded(sqlite_template, model, tmp_path):
    yield from _embedded(sqlite_template, model, tmp_path)


@pytest.fixture(scope="package")
def calm_endings(sqlite_template, shared_model, tmp_path_factory):
    """How each story ends with no fault."""
    shared_model.script(answer)
    for cluster in _embedded(sqlite_template, shared_model, tmp_path_factory.mktemp("calm")):
        with ThreadPoolExecutor(len(STEADY)) as pool:
            endings = list(pool.map(Person.play, [Person(cluster) for _ in STEADY], STEADY))
    return dict(zip(STEADY, endings, strict=True))
