"""Reading `doctor`'s report."""

import json


def checks_by_subject(cli, *arguments):
    """Run `doctor`, and return the checks of each subject, by name."""
    ran = cli("doctor", "--json", *arguments)
    report = json.loads(ran.out)
    assert ran.status == (not report["ok"])
    subjects = {}
    for check in report["checks"]:
        assert bool(check["fix"]) == (check["status"] != "ok")
        subjects.setdefault(check["subject"], {})[check["name"]] = check
    return list(subjects.values())


def problems(checks):
    return {name: check["status"] for name, check in checks.items() if check["status"] != "ok"}
