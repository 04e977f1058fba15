#include "supervisor/agents/hook_result.h"

#include "supervisor/masks/masks.h"
#include "supervisor/masks/tool_data.h"

/* The agent shows a block as a failure, and the model must not repeat the call for that. */
static const char PREFACE[] =
    "permwrap: the call was carried out, and only its secrets were replaced with " MODEL_MASK
    ". Its result:\n";

static cJSON *take_result(cJSON *request) {
    cJSON *response = cJSON_GetObjectItemCaseSensitive(request, "tool_response");
    /* Gemini's has a part for the model, or an error in its place, beside one for the screen. */
    if (cJSON_GetObjectItemCaseSensitive(response, "llmContent")) {
        cJSON_DeleteItemFromObjectCaseSensitive(response, "returnDisplay");
        if (!cJSON_GetObjectItemCaseSensitive(response, "error")) {
            return cJSON_DetachItemFromObjectCaseSensitive(response, "llmContent");
        }
    }
    return cJSON_DetachItemViaPointer(request, response);
}

static void add_block(cJSON *answer, const cJSON *result) {
    char *printed = cJSON_IsString(result) ? NULL : cJSON_PrintUnformatted(result);
    struct text reason = {0};
    text_add(&reason, PREFACE);
    text_add(&reason, cJSON_IsString(result) ? result->valuestring : printed ? printed : "");
    json_add_text(answer, "decision", "block");
    json_add_text(answer, "reason", text_string(&reason));
    text_free(&reason);
    cJSON_free(printed);
}

cJSON *hook_result_answer(const struct agent *agent, const struct policy *policy, cJSON *request) {
    cJSON *answer = cJSON_CreateObject();
    cJSON *result = take_result(request);
    bool changed = result && mask_result(policy, result, json_text(request, "file"));
    if (changed && agent->result_member) {
        cJSON *output = cJSON_AddObjectToObject(answer, "hookSpecificOutput");
        json_add_text(output, "hookEventName", agent->result_event);
        cJSON_AddItemToObject(output, agent->result_member, result);
        return answer;
    }
    if (changed) {
        add_block(answer, result);
    }
    cJSON_Delete(result);
    return answer;
}
