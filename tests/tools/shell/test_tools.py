async def test_only_the_lines_of_a_test_runs_progress_that_tell_something_are_kept(chat):
    lines = r".... [  9%%]\n.F.. [ 50%%]\n..s. [ 75%%]\n.... [100%%]\n"
    result = await chat.use("bash", command=f"printf '{lines}'")
    assert result.text == ".F.. [ 50%]\n.... [100%]\n"


async def test_a_projects_own_tests_of_colour_are_not_told_to_go_without(chat):
    chat.runtime.environment.pop("NO_COLOR", None)
    assert (await chat.use("bash", command="echo ${NO_COLOR-unset}")).text == "unset\n"
