from argparse import ArgumentParser
from typing import Any

from loopwright.errors import WrongUse
from loopwright.runs import Answer
from loopwright.terminal import arguments
from loopwright.terminal.command import Command
from loopwright.terminal.piped import with_piped
from loopwright.terminal.results import check_output, files_of
from loopwright.terminal.turns import Branch


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", type=arguments.text, metavar="QUESTION")
    arguments.add_sources(parser)
    arguments.add_piped(parser)
    parser.add_argument("--after", dest="run", metavar="RUN", help="go on from an earlier answer, on its sources")
    parser.add_argument("--verify", action="store_true", help="have each claim checked against its quotes")
    arguments.add_output(parser, ".md, and with sources .html or .docx")
    arguments.add_workspace(parser)
    arguments.add_following(parser)


def carry_out(command: Command) -> int:
    options = command.options
    options.text = with_piped(command.screen, options.text, is_expected=options.piped)
    if options.documents or options.run:
        command.check_sources(Answer.formats)
        return command.see_through(_ask_documents(command))
    if options.verify:
        raise WrongUse("--verify is for an answer from sources. Name some after the question.")
    tree = command.tree()
    check_output(options.output, ("md",), files_of(tree))
    workspace = command.open_workspace(tree, for_a_change=False).offer()
    fields = {"workspace": workspace, "conversation": Branch(tree).conversation}
    return command.see_through(command.sync(tree).version.ask(options.text, **fields, **command.terms), tree)


def _ask_documents(command: Command) -> Answer:
    options = command.options
    fields: dict[str, Any] = command.terms | ({"verify": True} if options.verify else {})
    if not options.run:
        return command.client.ask(options.text, options.documents, **fields)
    if options.documents:
        raise WrongUse("--after goes on with the earlier answer's sources, so name no others.")
    if not isinstance(earlier := command.named_run(), Answer):
        raise WrongUse(f"{options.run} is not an answer from sources.")
    return earlier.ask(options.text, **fields)
