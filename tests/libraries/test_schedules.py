import pytest

from prefixlint.libraries.cron import gap_of_line

IMPORTS = """
import aiocron, schedule
from datetime import timedelta
from apscheduler.schedulers.blocking import BlockingScheduler
from apscheduler.triggers.cron import CronTrigger
from apscheduler.triggers.interval import IntervalTrigger
from celery import shared_task
from discord.ext import tasks
from elsewhere import huey, job_queue, SECONDS
from huey import crontab
scheduler = BlockingScheduler()
"""
JOB = "def digest(*args):\n    ask(GUIDE, input())\n"


@pytest.fixture
def gap(check_app):
    def gap(*given):
        findings = check_app(*given).findings
        assert [finding.rule for finding in findings] in ([], ["cache-expires-unread"])
        return findings[0].message.removeprefix("requests are ").partition(" apart")[0] if findings else None

    return gap


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("scheduler.add_job(digest, 'interval', minutes=20)", "20 minutes"),
        ("scheduler.add_job(digest, 'interval', minutes=4)", None),
        ("scheduler.add_job(digest, 'interval', seconds=SECONDS)", None),
        ("scheduler.add_job(digest, 'date')", None),
        ("scheduler.add_job(func=digest, trigger=IntervalTrigger(hours=2))", "2 hours"),
        ("scheduler.add_job(digest, 'cron', hour=8)", "1 day"),
        ("scheduler.add_job(digest, 'cron', day_of_week='mon', hour=8)", "7 days"),
        ("scheduler.add_job(digest, 'cron', hour=8, minute='*/2')", None),
        ("scheduler.add_job(digest, 'cron', hour=8, second=0)", None),
        ("scheduler.add_job(digest, CronTrigger.from_crontab('0,30 9-17 * * 1-5'))", "30 minutes"),
        ("digest(); schedule.every(10).minutes.do(digest)", "10 minutes"),
        ("schedule.every().day.at('08:00').do(digest)", "1 day"),
        ("schedule.every().minute.do(digest)", None),
        ("schedule.every(SECONDS).seconds.do(digest)", None),
        ("job_queue.run_repeating(digest, interval=timedelta(hours=1))", "1 hour"),
    ],
)
def test_a_job_handed_to_a_scheduler(gap, line, expected):
    assert gap(f"{IMPORTS}{JOB}def main():\n    {line}\n") == expected


@pytest.mark.parametrize(
    ("decorator", "expected"),
    [
        ("scheduler.scheduled_job('interval', minutes=15)", "15 minutes"),
        ("schedule.repeat(schedule.every(3).hours)", "3 hours"),
        ("tasks.loop(minutes=30)", "30 minutes"),
        ("tasks.loop(seconds=30)", None),
        ("aiocron.crontab('*/10 * * * *')", "10 minutes"),
        ("huey.periodic_task(crontab(minute='0'))", "1 hour"),
        ("shared_task", None),
    ],
)
def test_a_decorated_job(gap, decorator, expected):
    assert gap(f"{IMPORTS}@{decorator}\n{JOB}") == expected


@pytest.mark.parametrize(
    ("beat", "expected"),
    [
        ("app.conf.beat_schedule = {'d': {'task': 'app.digest', 'schedule': crontab(minute='*/15')}}", "15 minutes"),
        ("CELERY_BEAT_SCHEDULE = {'d': {'task': 'app.digest', 'schedule': 1800.0}}", "30 minutes"),
        ("CELERY_BEAT_SCHEDULE = {'d': {'task': 'app.digest', 'schedule': crontab(hour=7)}}", None),
        ("CELERY_BEAT_SCHEDULE = {'d': {'task': 'app.digest_all', 'schedule': 1800.0}}", None),
        ("app.add_periodic_task(crontab(0, [0, 12]), digest.s())", "12 hours"),
        ("app.add_periodic_task(900, digest.s())\ndef view(): digest.delay()", None),
    ],
)
def test_celery_beat(gap, beat, expected):
    files = {"beat.py": f"from celery.schedules import crontab\nfrom app import digest\n{beat}"}
    assert gap(f"{IMPORTS}@shared_task\n{JOB}", files) == expected


def test_a_job_that_sends_a_batch_reads_its_own_entry(gap):
    job = "def digest():\n    for mail in huey.inbox():\n        ask(GUIDE, mail)\n"
    assert gap(f"{IMPORTS}@tasks.loop(hours=6)\n{job}") is None


def test_other_callers_keep_the_entry_warm(gap):
    assert gap(f"{IMPORTS}@tasks.loop(hours=6)\n{JOB}def answer(text):\n    ask(GUIDE, text)\n") is None


@pytest.mark.parametrize(
    ("line", "minutes"),
    [("* * * * *", 1), ("*/7 * * * *", 4), ("5/20 * * * *", 20), ("0 1,23 * * *", 120), ("@hourly", 60)],
)
def test_the_shortest_gap_of_a_cron_line(line, minutes):
    assert gap_of_line(line) == minutes * 60


@pytest.mark.parametrize("line", ["", "* * *", "*/0 * * * *", "9-1 * * * *", "H * * * *"])
def test_a_cron_line_that_cannot_be_read(line):
    assert gap_of_line(line) is None
