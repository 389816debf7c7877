from prefixlint.check import check

APP = """\
import anthropic
client = anthropic.Anthropic()
def retrying(send, **arguments):
    return send(**arguments)
def ask(question):
    return retrying(client.messages.create, model="claude-sonnet-4-6", messages=[{"role": "user", "content": question}])
def greet():
    return retrying(client.messages.create, model="claude-haiku-4-5", messages=[{"role": "user", "content": "Hello"}])
"""


def test_a_request_stands_where_the_method_is_handed_to_a_helper(write):
    requests = check([write({"app.py": APP})]).requests
    assert [(each.span.line, each.models) for each in requests] == [
        (6, ("claude-sonnet-4-6",)),
        (8, ("claude-haiku-4-5",)),
    ]
