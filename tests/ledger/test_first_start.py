import threading
from concurrent.futures import ThreadPoolExecutor

from magent.ledger.store import Store


def test_several_first_starts_at_once_all_open_the_ledger(tmp_path):
    together = threading.Barrier(4)

    def start(path):
        together.wait(30)
        Store(path).close()

    with ThreadPoolExecutor(4) as pool:
        for number in range(100):
            list(pool.map(start, [tmp_path / f"{number}.sqlite"] * 4))
