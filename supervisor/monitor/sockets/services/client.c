#include "supervisor/monitor/sockets/services/client.h"

int client_permit(struct client *client, int (*permit)(struct authorization *auth, const void *argument),
                  const void *argument) {
    int result = 0;
    while ((result = permit(&client->auth, argument)) == NEEDS_PROMPT &&
           (result = authorize_ask(&client->auth)) == 0) {
    }
    authorize_report(&client->auth, 0);
    return result;
}
