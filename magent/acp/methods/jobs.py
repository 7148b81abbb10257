"""Reading and cancelling one job."""

from msgspec import Struct

from magent.acp.routing import ClientRequest, method
from magent.runtime.jobs.control import cancel, output_of


class JobParams(Struct, frozen=True):
    owner: str
    id: str


@method("_magent/jobs/output")
async def job_output(request: ClientRequest, params: JobParams) -> dict[str, str]:
    return {"text": await output_of(request.connection.runtime, params.owner, params.id)}


@method("_magent/jobs/cancel")
async def cancel_job(request: ClientRequest, params: JobParams) -> None:
    await cancel(request.connection.runtime, params.owner, params.id)
