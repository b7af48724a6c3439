"""One call to each tool, and what the person does. The rules test and the reference run these."""

import json
from dataclasses import dataclass, field

from tests.support.agent import web

DIFF = """\
--- a/cart.py
+++ b/cart.py
@@ -7,2 +7,2 @@
 def total(items):
-    return sum(items)
+    return round(sum(items), 2)
"""
ASKED = {
    "title": "Release",
    "questions": [{"type": "boolean", "title": "Ship today?"}],
}


@dataclass
class Example:
    tool_set: str
    tool: str
    arguments: dict
    entries: dict = field(default_factory=dict)  # what the person sends, if there is a page

    @property
    def name(self):
        return f"{self.tool_set}-{self.tool}"

    def start(self, agent, **more):
        """Make the call. Return it, its arguments, and the URL of the page that it concerns."""
        url, arguments = None, self.arguments
        if self.tool_set == "questions" and self.tool != "hitl_ask":
            asked = agent.call("hitl_ask", **ASKED)
            url, question_id = asked.url, asked.value()["questions"][0]["question_id"]
            arguments = json.loads(json.dumps(arguments).replace("QUESTION_ID", question_id))
        asking = agent.call(self.tool, **arguments | more)
        return asking, arguments, url

    def finish(self, asking, url):
        if self.entries:
            web.post(url or asking.url, data=self.entries).raise_for_status()
        return asking.result()


EXAMPLES = [
    Example(
        "core",
        "request_human_action",
        {
            "task_title": "Enter the npm code",
            "requested_action_markdown": "Open your authenticator.",
            "reason_markdown": "Publishing needs it.",
            "risk_level": "medium",
            "input_fields": [{"id": "otp", "label": "Code", "type": "text"}],
        },
        {"status": "completed", "field0": "048213"},
    ),
    Example(
        "core",
        "ask_operator",
        {
            "question_title": "Which database?",
            "question_markdown": "It needs several writers.",
            "options": [{"id": "pg", "label": "Postgres"}, {"id": "lite", "label": "SQLite"}],
        },
        {"status": "answered", "options": "0"},
    ),
    Example(
        "review",
        "request_review",
        {
            "title": "Round totals",
            "items": [{"id": "a", "title": "Fix", "language": "diff", "content": DIFF}],
        },
        {
            "status": "reviewed",
            "item0": "2",
            "item0-reason": "Floats",
            "item0-comments-4": "Use Decimal",
        },
    ),
    Example(
        "prompts",
        "hitl_collect",
        {"message": "Branch name?"},
        {"status": "answered", "text": "fix-totals"},
    ),
    Example(
        "prompts", "hitl_ask", {"message": "Your name?"}, {"status": "answered", "text": "Sam"}
    ),
    Example(
        "prompts",
        "hitl_choose",
        {"message": "Deploy where?", "choices": ["staging", "production"], "multiple": True},
        {"status": "answered", "options": "0"},
    ),
    Example("prompts", "hitl_confirm", {"message": "Delete the cache?"}, {"status": "accept"}),
    Example("prompts", "hitl_notify", {"message": "All tests pass.", "level": "success"}),
    Example("questions", "hitl_ask", ASKED),
    Example("questions", "hitl_wait", {}, {"status": "answered", "question0": "0"}),
    Example("questions", "hitl_get_pending_questions", {}),
    Example("questions", "hitl_get_question", {"question_id": "QUESTION_ID"}),
    Example("questions", "hitl_submit_answers", {"answers": {"QUESTION_ID": {"value": True}}}),
    Example("questions", "hitl_cancel_questions", {"cancel_all": True, "reason": "Plans changed"}),
    Example(
        "approvals",
        "ask_user",
        {"questions": [{"question": "Which licence?", "options": ["MIT", "Apache-2.0"]}]},
        {"status": "answered", "question0": "0"},
    ),
    Example(
        "approvals",
        "request_approval",
        {"message": "Push to main?", "toolName": "Bash", "toolInput": {"command": "git push"}},
        {"status": "answered"},
    ),
]
