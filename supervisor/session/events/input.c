/* What the user types: `/skill:NAME` is judged on the `skill` surface. */
#include <errno.h>
#include <string.h>

#include "policy/base/text.h"
#include "supervisor/session/events/events.h"

int on_input(struct event *event, struct error *error) {
    static const char prefix[] = "/skill:";
    const char *text = json_text(event->request, "text");
    if (!text) {
        return error_set(error, -EINVAL, "an input event needs \"text\"");
    }
    text += strspn(text, " \t\r\n");
    if (!starts_with(text, prefix)) {
        return 0;
    }
    event->summary = arena_strndup(event->arena, text, strcspn(text, " \t\r\n"));
    int result = event_load(event, error);
    if (result == 0) {
        event_judge_skill(event, event->summary + strlen(prefix), &event->ruling);
    }
    return result;
}
