import psutil
import trio


async def until(condition, seconds=30):
    with trio.fail_after(seconds):
        while not (value := condition()):
            await trio.sleep(0.005)
    return value


async def pid_in(path):
    """The process id that a command writes to `path` once it is running."""
    return int(await until(lambda: path.exists() and path.read_text().strip()))


def is_dead(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
