"""`harken eval`: one module per evaluation."""

import typer

from assistant.cli.evaluate import chat, compare, dialogue, dst, multiwoz, nlu, tools

app = typer.Typer(no_args_is_help=True)
app.command("nlu")(nlu.run_nlu_evaluation)
app.command("dialogue")(dialogue.run_dialogue_evaluation)
app.command("state")(dst.run_state_evaluation)
app.command("multiwoz")(multiwoz.run_multiwoz_evaluation)
app.command("chat")(chat.run_chat_evaluation)
app.command("tools")(tools.run_tool_evaluation)
app.command("reward")(chat.run_reward_evaluation)
app.command("compare")(compare.compare_reports)


@app.callback()
def describe_group() -> None:
    """Measure understanding and conversation."""
