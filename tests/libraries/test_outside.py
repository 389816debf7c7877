import pytest

STATE, CLOCK = ["changing-state-in-prefix"], ["clock-in-prefix"]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("subprocess.run(['git', 'status', '--short'], capture_output=True, text=True).stdout.strip()", STATE),
        ("subprocess.check_output('git diff', shell=True).decode()", STATE),
        ("subprocess.check_output(['git', '-C', str(store.root), 'status']).decode()", STATE),
        ("subprocess.check_output(['git', '-C', 'repo', 'status']).decode()", STATE),
        ("subprocess.Popen(['git', '--no-pager', 'diff']).communicate()[0]", STATE),
        ("subprocess.getstatusoutput('git status')[1]", STATE),
        ("(await (await asyncio.create_subprocess_exec('git', 'status')).communicate())[0].decode()", STATE),
        ("(await (await asyncio.create_subprocess_shell('git status')).communicate())[0].decode()", STATE),
        ("os.popen('uptime').read()", STATE),
        ("git.Repo('.').git.status()", STATE),
        ("subprocess.getoutput('date')", CLOCK),
        ("subprocess.getoutput('date +%H:%M:%S')", CLOCK),
        ("subprocess.getoutput('date +%Y-%m-%d')", []),
        ("subprocess.getoutput('git rev-parse --show-toplevel')", []),
        ("subprocess.getoutput('git diff v1.0..v2.0')", []),
        ("subprocess.getoutput('uname -a')", []),
        ("subprocess.run(['git', 'status']).returncode", []),
        ("store.generate_presigned_url('get_object', Params={'Key': 'logo'})", CLOCK),
        ("store.blob('logo').generate_signed_url(expiration=600)", CLOCK),
        ("store.from_('files').create_signed_url('logo', 600)['signedURL']", CLOCK),
        ("store.blob('logo').public_url", []),
    ],
)
def test_answers_from_outside(rules, value, expected):
    app = f"""
        import asyncio, git, os, subprocess
        from elsewhere import store
        async def turn(text):
            value = {value}
            ask(f"Context: {{value}}" + GUIDE, text)
    """
    assert rules(app) == expected
