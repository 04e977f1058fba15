/* A tool's result. The reply has `result` only if there was something to mask. */
#include <errno.h>

#include "supervisor/masks/tool_data.h"
#include "supervisor/session/events/events.h"

int on_tool_result(struct event *event, struct error *error) {
    const cJSON *given = cJSON_GetObjectItemCaseSensitive(event->request, "result");
    int result =
        given ? event_load(event, error) : error_set(error, -EINVAL, "a tool result needs \"result\"");
    if (result < 0) {
        return result;
    }
    cJSON *copy = cJSON_Duplicate(given, true);
    if (mask_result(event->judge.policy, copy, json_text(event->request, "file"))) {
        cJSON_AddItemToObject(event->reply, "result", copy);
    } else {
        cJSON_Delete(copy);
    }
    return 0;
}
