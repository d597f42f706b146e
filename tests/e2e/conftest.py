import pytest
from dumps import Importer
from support import MARKET, Graph


@pytest.fixture
def graph(tmp_path):
    """An empty store with the market's schema."""
    return Graph(tmp_path)


@pytest.fixture
def market(graph):
    """The market after two commits: its first week and its second."""
    for week in ("week-1.jsonl", "week-2.jsonl"):
        graph.load((MARKET / week).read_text(), "--as", "importer", mode="overwrite")
    return graph


@pytest.fixture
def new(tmp_path):
    """A folder with no store yet."""
    return Importer(tmp_path)
