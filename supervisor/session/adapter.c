#include "supervisor/session/adapter.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "policy/base/file.h"
#include "supervisor/prompt/describe.h"

struct open_dialog {
    int answered_fd;
    struct reply reply;
};

void adapter_send(struct adapter *adapter, const char *type, cJSON *message) {
    json_add_text(message, "type", type);
    pthread_mutex_lock(&adapter->output_lock);
    json_write_line(STDOUT_FILENO, message);
    pthread_mutex_unlock(&adapter->output_lock);
    cJSON_Delete(message);
}

static cJSON *dialog_message(const struct prompt *prompt, long id) {
    cJSON *message = prompt_to_described_json(prompt);
    cJSON_AddNumberToObject(message, "id", (double)id);
    cJSON *choices = cJSON_AddArrayToObject(message, "choices");
    for (size_t i = 0; i < CHOICE_COUNT; i++) {
        cJSON *choice = cJSON_CreateObject();
        json_add_text(choice, "label", CHOICES[i].label);
        json_add_text(choice, "answer", reply_word(CHOICES[i].kind));
        cJSON_AddBoolToObject(choice, "wantsReason", CHOICES[i].wants_reason);
        cJSON_AddItemToArray(choices, choice);
    }
    return message;
}

struct reply adapter_ask(struct adapter *adapter, const struct prompt *prompt,
                         const struct patience *patience) {
    AUTO_FD int answered_fd = eventfd(0, EFD_CLOEXEC);
    if (answered_fd < 0) {
        return reply_from_error(-errno, "the agent's dialog");
    }
    struct open_dialog dialog = {.answered_fd = answered_fd};
    pthread_mutex_lock(&adapter->dialog_lock);
    long id = ++adapter->dialog_id;
    adapter->dialog = &dialog;
    pthread_mutex_unlock(&adapter->dialog_lock);

    adapter_send(adapter, "prompt", dialog_message(prompt, id));
    int result = patience_wait(patience, answered_fd, POLLIN);

    pthread_mutex_lock(&adapter->dialog_lock);
    adapter->dialog = NULL;
    pthread_mutex_unlock(&adapter->dialog_lock);
    if (result == 0) {
        return dialog.reply;
    }
    cJSON *message = cJSON_CreateObject();
    cJSON_AddNumberToObject(message, "id", (double)id);
    adapter_send(adapter, "withdraw", message);
    return reply_from_error(result, "the agent's dialog");
}

void adapter_take_answer(struct adapter *adapter, const cJSON *message) {
    const char *answer = json_text(message, "answer");
    pthread_mutex_lock(&adapter->dialog_lock);
    if (adapter->dialog && json_count(message, "id") == adapter->dialog_id) {
        adapter->dialog->reply = reply_from_line(answer ? answer : "");
        eventfd_write(adapter->dialog->answered_fd, 1);
        adapter->dialog = NULL;
    }
    pthread_mutex_unlock(&adapter->dialog_lock);
}
