from flows.models import Message, Session


def as_markdown(session: Session) -> str:
    parts = [f"# {session.definition['name']}", session.topic]
    for message in session.messages:
        parts += [f"## {heading(message)}", message.output]
        if message.cut:
            parts.append("*(Cut off at the model's output limit.)*")
    return "\n\n".join(parts) + "\n"


def heading(message: Message) -> str:
    badge = f" · Loop {message.loop_iteration}/{message.max_loops}" if message.is_loop_iteration() else ""
    return " ".join(message.title.split()) + badge
