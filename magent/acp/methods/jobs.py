"""What `M-x magent-jobs` asks."""

from msgspec import Struct

from magent.acp.routing import ClientRequest, Params, method
from magent.runtime.jobs.tree import cancel, job_tree, output_of


class JobParams(Struct, frozen=True):
    owner: str
    id: str


@method("_magent/jobs/list")
async def list_jobs(request: ClientRequest, params: Params) -> dict[str, object]:
    return {"rows": await job_tree(request.connection.runtime)}


@method("_magent/jobs/output")
async def job_output(request: ClientRequest, params: JobParams) -> dict[str, str]:
    return {"text": await output_of(request.connection.runtime, params.owner, params.id)}


@method("_magent/jobs/cancel")
async def cancel_job(request: ClientRequest, params: JobParams) -> None:
    await cancel(request.connection.runtime, params.owner, params.id)
