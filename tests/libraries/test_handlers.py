import pytest

REQUEST_DATA = ["request-data-in-prefix"]
HANDLERS = {
    "flask": ("from flask import request\n@app.post('/')\ndef view():", "request.json['text']"),
    "flask, by a method": ("from flask import request\n@app.route('/')\ndef view():", "request.get_json().get('text')"),
    "fastapi": ("@router.post('/')\nasync def view(body: Body, db=Depends(open_db)):", "body.text"),
    "starlette": ("import starlette\nasync def view(request: Request):", "(await request.json())['text']"),
    "starlette, bare": ("import starlette.routing\nasync def view(request):", "(await request.json())['text']"),
    "aiohttp": ("from aiohttp import web\nasync def view(request):", "await request.text()"),
    "litestar": ("from litestar import post\n@post('/')\nasync def view(data: Body):", "data.text"),
    "django": ("import django\ndef view(request):", "request.POST['text']"),
    "django, with a default": ("import django\ndef view(request):", "request.GET.get('text', '')"),
    "django, json": ("import django, json\ndef view(request):", "json.loads(request.body)['text']"),
    "django, class": ("import django\nclass Ask(View):\n  def post(self, request):", "request.POST['text']"),
    "rest framework": (
        "import rest_framework\nclass Ask(APIView):\n  def post(self, request):",
        "request.data['text']",
    ),
    "rest framework, action": (
        "import rest_framework\nclass Ask(ViewSet):\n  @action()\n  def go(self, request):",
        "request.data['text']",
    ),
    "channels": (
        "import channels\nclass Ask(AsyncWebsocketConsumer):\n  async def receive(self, text_data):",
        "text_data",
    ),
    "tornado": (
        "import tornado.web\nclass Ask(tornado.web.RequestHandler):\n  def post(self):",
        "self.get_argument('text')",
    ),
    "websocket": ("@app.websocket('/')\nasync def view(socket: WebSocket):", "await socket.receive_text()"),
    "socket.io": ("import socketio\n@sio.on('ask')\nasync def view(sid, data):", "data['text']"),
    "lambda": ("def handler(event, context):", "event['body']"),
    "cloud function": (
        "import functions_framework\n@functions_framework.http\ndef view(request):",
        "request.args['text']",
    ),
    "celery": ("@app.task(bind=True)\ndef work(self, text):", "text"),
    "celery, shared": ("@shared_task\ndef work(text):", "text"),
    "dramatiq": ("import dramatiq\n@dramatiq.actor\ndef work(text):", "text"),
    "rq": ("from rq.decorators import job\n@job('low')\ndef work(text):", "text"),
    "django tasks": ("from django.tasks import task\n@task\ndef work(text):", "text"),
    "arq": ("import arq\nasync def work(ctx, text):", "text"),
    "temporal": ("from temporalio import activity\n@activity.defn\nasync def work(text):", "text"),
    "slack": ("@app.event('app_mention')\ndef reply(event, say):", "event['text']"),
    "slack, command": ("import slack_bolt\n@app.command('/ask')\ndef reply(ack, command):", "command['text']"),
    "discord": (
        "import discord\nclass Bot(discord.Client):\n  async def on_message(self, message):",
        "message.content",
    ),
    "discord, command": ("import discord\n@bot.command()\nasync def reply(ctx, *, text):", "text"),
    "telegram": ("async def reply(update, context):", "update.message.text"),
    "telegram, typed": ("from telegram import Update\nasync def reply(upd: Update, ctx):", "upd.message.text"),
    "aiogram": ("@router.message()\nasync def reply(message):", "message.text"),
    "telethon": ("import telethon\n@client.on(events.NewMessage)\nasync def reply(event):", "event.raw_text"),
    "chainlit": ("import chainlit as cl\n@cl.on_message\nasync def reply(message):", "message.content"),
    "mcp": ("from mcp.server.fastmcp import FastMCP\n@mcp.tool()\ndef consult(text):", "text"),
}


@pytest.mark.parametrize(("start", "arrival"), HANDLERS.values(), ids=HANDLERS)
@pytest.mark.parametrize(("system", "expected"), [("asked + GUIDE", REQUEST_DATA), ("GUIDE", [])])
def test_what_arrives_with_each_call(check_app, start, arrival, system, expected):
    result = check_app(f"{start}\n    asked = {arrival}\n    ask({system}, asked)\n")
    assert [(finding.rule, finding.is_certain) for finding in result.findings] == [(rule, True) for rule in expected]


@pytest.mark.parametrize(
    ("start", "steady"),
    [
        ("@app.post('/')\ndef view(text, config=Depends(load)):", "config.persona"),
        ("@app.post('/')\ndef view(text, request: Request):", "request.app.state.persona"),
        ("@app.task(bind=True)\ndef work(self, text):", "self.name"),
        ("import arq\nasync def work(ctx, text):", "ctx['persona']"),
        ("import click, discord\n@click.command()\ndef main(text, persona):", "persona"),
        ("from invoke import task\n@task\ndef build(c, text, persona):", "persona"),
        ("import aiohttp\ndef send(request, text):", "request.persona"),
    ],
)
def test_what_does_not_arrive_with_each_call(check_app, start, steady):
    result = check_app(f"{start}\n    ask({steady} + GUIDE, text)\n")
    assert not result.findings
    assert not any(part.origins for part in result.analyses[0].traces[0].requests[0].blocks[0].parts)
