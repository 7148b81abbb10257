"""The one list of files that hold secrets. Emacs gets it when it connects."""

import itertools
import re
from collections.abc import Iterator, Set

# Each is matched against the end of a path, in lower case, and holds for all that is below it.
CREDENTIALS = (
    *(".ssh", ".gnupg", ".aws", ".password-store", ".kube/config", ".docker/config.json"),
    *(".netrc", "_netrc", ".authinfo", "_authinfo", ".pgpass", ".my.cnf", ".htpasswd", ".envrc"),
    *(".npmrc", ".pypirc", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials"),
    *(".git-credentials", ".git/config", "gh/hosts.yml", ".vault-token", ".credentials.json"),
    *(".git/config.worktree", ".yarnrc.yml", ".dockercfg", ".s3cfg", ".dev.vars", "kubeconfig"),
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk"),
    *("*.key", "*.ppk", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.kdbx"),
    *("*.gpg", "*.age", "*.plstore", "*.tfstate"),
)

_CREDENTIALS = frozenset(CREDENTIALS)
_TEMPLATES = {"example", "sample", "template", "tmpl", "dist", "defaults", "schema"}
_SOURCE = {
    *("c", "cc", "cjs", "cpp", "cs", "cts", "dart", "el", "ex", "exs", "go", "h", "html", "java"),
    *("js", "jsx", "kt", "lua", "md", "mjs", "mts", "php", "py", "rb", "rs", "rst", "swift", "ts"),
    *("scala", "tsx", "vue"),
}
_COPY = re.compile(
    r"#(.+)#|\.?(.+)\.sw[a-p]"
    r"|(.+?)(?:\.~[^/]*~|~|\.(?:bak|backup|old|orig|save|tmp)\d*"
    r"|[.-]?[\d-]+| copy(?: \d+)?| \(\d+\))"
)
_SUBMODULE = re.compile(r"(?<=\.git)/(?:modules|worktrees)/.+(?=/config)")


def originals(path: str) -> Iterator[str]:
    """`path` in lower case, and each file that it may be a backup or an auto-save of."""
    yield (path := path.casefold())
    folder, slash, name = path.rpartition("/")
    if copy := _COPY.fullmatch(name):
        inner = (copy[1] or copy[2] or copy[3]).replace("!", "/")  # as Emacs flattens a path
        for spelling in {inner, inner.removeprefix("."), f".{inner.removeprefix('.')}"}:
            if spelling == inner or copy[2] or name.endswith(".~undo-tree~"):  # those add a dot
                yield from originals(folder + slash + spelling)


def credentials_in(path: str) -> Iterator[str]:
    """The entries of `CREDENTIALS` that `path` is, or lies in."""
    for original in originals(path):
        yield from entries_for(_SUBMODULE.sub("", original), _CREDENTIALS)


def entries_for(path: str, entries: Set[str]) -> list[str]:
    """Those that cover `path`, less their `*`.

    An entry is one name or two, with all that is below them, or else `*` and an extension.
    """
    names = path.split("/")
    pairs = map("/".join, itertools.pairwise(names))
    _, dot, extension = names[-1].rpartition(".")
    spellings = (*names, *pairs, f"*{dot}{extension}")
    return [entry.removeprefix("*") for entry in spellings if entry in entries]


def holds_secrets(path: str) -> bool:
    return is_env_file(path) or any(credentials_in(path))


def is_env_file(path: str) -> bool:
    """`.env`, `prod.env` and `.env.local` are. `.env.sample` and `app.env.ts` are not."""
    names = [original.rpartition("/")[2] for original in originals(path)]
    return any(map(_is_env_name, names)) and not any(map(_is_look_alike, names))


def _is_env_name(name: str) -> bool:
    return bool(re.search(r"\.env(\.|$)|^\.env[-_]", name))


def _is_look_alike(name: str) -> bool:
    parts = re.split(r"[._-]", name)
    is_source = name.endswith(".d.ts") or (parts[-1] in _SOURCE and name[:4] != ".env")
    return is_source or not _TEMPLATES.isdisjoint(parts)
