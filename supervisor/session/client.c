#include "supervisor/session/client.h"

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

void serve_client_send(struct serve_client *client, const char *type, cJSON *message) {
    json_add_text(message, "type", type);
    pthread_mutex_lock(&client->output_lock);
    json_write_line(STDOUT_FILENO, message);
    pthread_mutex_unlock(&client->output_lock);
    cJSON_Delete(message);
}

static cJSON *dialog_message(const struct prompt *prompt, long id) {
    cJSON *message = prompt_to_described_json(prompt);
    cJSON_AddNumberToObject(message, "id", (double)id);
    cJSON *choices = cJSON_AddArrayToObject(message, "choices");
    for (size_t i = 0; i < CHOICE_COUNT; i++) {
        if (!prompt_offers(prompt, &CHOICES[i])) {
            continue;
        }
        cJSON *choice = cJSON_CreateObject();
        json_add_text(choice, "label", CHOICES[i].label);
        json_add_text(choice, "answer", reply_word(CHOICES[i].kind));
        cJSON_AddBoolToObject(choice, "wantsReason", CHOICES[i].wants_reason);
        cJSON_AddItemToArray(choices, choice);
    }
    return message;
}

struct reply serve_client_ask(struct serve_client *client, const struct prompt *prompt,
                              const struct deadline *deadline) {
    AUTO_FD int answered_fd = eventfd(0, EFD_CLOEXEC);
    if (answered_fd < 0) {
        return reply_from_error(-errno, "the agent's dialog");
    }
    struct open_dialog dialog = {.answered_fd = answered_fd};
    pthread_mutex_lock(&client->dialog_lock);
    long id = ++client->dialog_id;
    client->dialog = &dialog;
    pthread_mutex_unlock(&client->dialog_lock);

    serve_client_send(client, "prompt", dialog_message(prompt, id));
    int result = deadline_wait(deadline, answered_fd, POLLIN);

    pthread_mutex_lock(&client->dialog_lock);
    client->dialog = NULL;
    pthread_mutex_unlock(&client->dialog_lock);
    if (result == 0) {
        return dialog.reply;
    }
    cJSON *message = cJSON_CreateObject();
    cJSON_AddNumberToObject(message, "id", (double)id);
    serve_client_send(client, "withdraw", message);
    return reply_from_error(result, "the agent's dialog");
}

void serve_client_take_answer(struct serve_client *client, const cJSON *message) {
    const char *answer = json_text(message, "answer");
    pthread_mutex_lock(&client->dialog_lock);
    if (client->dialog && json_count(message, "id") == client->dialog_id) {
        client->dialog->reply = reply_from_line(answer ? answer : "");
        eventfd_write(client->dialog->answered_fd, 1);
        client->dialog = NULL;
    }
    pthread_mutex_unlock(&client->dialog_lock);
}
