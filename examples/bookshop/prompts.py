from datetime import datetime
from pathlib import Path

POLICY = Path(__file__).with_name("policy.md").read_text(encoding="utf-8")


def front_desk():
    now = datetime.now().strftime("%A %H:%M")
    return f"{POLICY}\nIt is now {now}."


def order_desk():
    return f"{POLICY}\nLook the order up before you promise anything."
