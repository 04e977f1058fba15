#include "policy/knowledge/probes.h"

#include "policy/base/path.h"
#include "policy/base/text.h"
#include "policy/rules/host.h"
#include "policy/rules/ruling.h"
#include "policy/rules/wildcard.h"

enum { READ_WRITE = ACCESS_READ | ACCESS_WRITE };

static const char CHROMIUM[] = "chrom* headless_shell msedge";
/* Where it looks for updates, the time and a signed-in account, whichever page it shows. */
static const char CHROMIUM_HOSTS[] =
    "update.googleapis.com *.gvt1.com clients?.google.com android.clients.google.com accounts.google.com "
    "mtalk.google.com clientservices.googleapis.com safebrowsing*.googleapis.com "
    "content-autofill.googleapis.com "
    "optimizationguide-pa.googleapis.com";

const struct probe PROBES[] = {
    /* The desktop's settings and buses, the user's profile, and the keys of client certificates. */
    {CHROMIUM, READ_WRITE,
     .paths =
         "%r/dconf %r/dconf/* %c/dconf/* %r/bus /run/dbus/system_bus_socket %r/at-spi/* %r/pulse %r/pulse/* "
         "%c/pulse %c/pulse/* ~/.pki ~/.pki/* ~/.local/share/pki ~/.local/share/pki/* %c/chromium* "
         "%c/google-chrome* %c/user-dirs.dirs ~/.local/share/applications* %c/mimeapps.list "
         "~/.local/share/vulkan/* %c/vulkan/* /dev/dri /dev/dri/* /run/udev/*"},
    /* Started by root, it makes the folder for the system's extensions. */
    {CHROMIUM, ACCESS_WRITE, .paths = "/usr/lib/chromium/extensions /usr/share/chromium/extensions"},
    /* It marks a browser whose libraries it has checked, and would check them again. */
    {NULL, ACCESS_WRITE, .paths = "*/DEPENDENCIES_VALIDATED"},
    {NULL, ACCESS_WRITE, .paths = "*/__pycache__ */__pycache__/*.pyc.*"},
    /* When it last looked for a newer version. */
    {NULL, READ_WRITE, .paths = "~/.local/state/pnpm ~/.local/state/pnpm/pnpm-state.json*"},
    /* Before a script, it notes at the workspace's root that nothing needs installing. */
    {"pnpm*", ACCESS_WRITE, .paths = "*/node_modules/#unnamed */node_modules/.tmp*"},
    {"gpg gpg2", READ_WRITE, .paths = "~/.gnupg/trustdb.gpg ~/.gnupg/random_seed"},
    {"gpg-agent keyboxd", READ_WRITE, "~/.gnupg/* %r/gnupg %r/gnupg/*",
     "GnuPG's agent is not running, and one that started here would need the private keys; the user can "
     "start "
     "it with `gpgconf --launch all`"},
    /* Given a private key's name, it goes on to the public one and the agent. */
    {"ssh-keygen", ACCESS_READ, .paths = "~/.ssh/id_*"},
    {0},
};

bool probe_is_by(const struct probe *probe, const char *program) {
    return !probe->programs || (program && wildcard_in(path_basename(program), probe->programs));
}

const char *probe_programs_of_host(const char *host) {
    return wildcard_in(host, CHROMIUM_HOSTS) ? CHROMIUM : NULL;
}

bool probe_is_route_check(const char *address, unsigned port) {
    return port == HTTPS_PORT && same_text(address, "[2001:4860:4860::8888]");
}
