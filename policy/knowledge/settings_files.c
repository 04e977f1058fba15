#include "policy/knowledge/settings_files.h"

#include <string.h>

#include "policy/base/environment.h"
#include "policy/base/text.h"

/* npm, pnpm and Yarn 1 take any key, and people keep tokens for their scripts under keys of their own. */
static const char NPM_KEYS[] =
    "*registry *mirror *mirror:* *proxy disturl *_site *_host cafile *prefix *dir *folder *path *file cache "
    "globalconfig tag access scope before omit* include* loglevel logs-max message init* *-shell shell "
    "editor "
    "browser git *version *strategy *-level *-mode *-method *linker *-pattern* *timeout *retries *retry* "
    "*concurrency *-age *-age-exclude* *-max *-length maxsockets depth color node-options *-protocol "
    "*-packages *-dependencies* workspace* cpu os libc python arch target runtime umask auth-type reporter "
    "replace-registry-host *-before-run save-bundle lastUpdateCheck --*";
static const char GRADLE_KEYS[] =
    "org.gradle.* kotlin.* android.* kapt.* ksp.* systemProp.*.proxyHost systemProp.*.proxyPort "
    "systemProp.*.nonProxyHosts systemProp.*.trustStore systemProp.*.trustStoreType systemProp.file.encoding "
    "systemProp.org.gradle.*";
static const char MAVEN_KEYS[] =
    "localRepository id name url mirrorOf mirrorOfLayouts layout updatePolicy checksumPolicy activeProfile "
    "pluginGroup protocol host port nonProxyHosts jdk family arch version exists missing *Permissions "
    "*.activation.property.value maven.compiler.* project.*Encoding";
static const char CURL_KEYS[] =
    "proxy x noproxy socks* cacert capath ca_* ca-* *timeout *-time m retry* tries wait* max-* limit?rate "
    "user?agent A referer e write-out w proto* tls* ciphers resolve interface progress *_proxy robots "
    "timestamping continue *_ftp check?certificate no?parent";
/* For tools that have no use for a key of the user's own. */
static const char ALL[] = "*";

enum { ANYWHERE_ABOVE = SETTINGS_IN_HOME | SETTINGS_ABOVE_PROJECT };

static const struct settings_kind FILES[] = {
    {".npmrc", ANYWHERE_ABOVE | SETTINGS_IN_CONFIG, FORMAT_LINES, NPM_KEYS, .is_guarded = true,
     .has_tokens = true},
    {"pnpm/rc", SETTINGS_IN_CONFIG, FORMAT_LINES, .keys = NPM_KEYS, .has_tokens = true},
    {"pnpm/auth.ini", SETTINGS_IN_CONFIG, FORMAT_LINES, .keys = NPM_KEYS, .has_tokens = true},
    {"pnpm/config.yaml", SETTINGS_IN_CONFIG, FORMAT_YAML, .keys = ALL},
    {".yarnrc", ANYWHERE_ABOVE, FORMAT_LINES, .keys = NPM_KEYS, .has_tokens = true},
    {".yarnrc.yml", ANYWHERE_ABOVE, FORMAT_YAML, .keys = ALL, .has_tokens = true},
    {".bunfig.toml", SETTINGS_IN_HOME | SETTINGS_IN_CONFIG, FORMAT_TOML, .keys = ALL, .has_tokens = true},
    {"bunfig.toml", SETTINGS_ABOVE_PROJECT, FORMAT_TOML, .keys = ALL},
    {"pip/pip.conf", SETTINGS_IN_CONFIG, FORMAT_LINES, .keys = ALL, .has_tokens = true},
    {".pip/pip.conf", SETTINGS_IN_HOME, FORMAT_LINES, .keys = ALL, .has_tokens = true},
    {".pydistutils.cfg", SETTINGS_IN_HOME, FORMAT_LINES, .keys = ALL},
    {"uv/uv.toml", SETTINGS_IN_CONFIG, FORMAT_TOML, .keys = ALL, .has_tokens = true},
    {"uv.toml", SETTINGS_ABOVE_PROJECT, FORMAT_TOML, .keys = ALL},
    {"go/env", SETTINGS_IN_CONFIG, FORMAT_LINES, .keys = ALL, .has_tokens = true},
    {".m2/settings.xml", SETTINGS_IN_HOME, FORMAT_XML, MAVEN_KEYS, .is_guarded = true},
    {".gradle/gradle.properties", SETTINGS_IN_HOME, FORMAT_LINES, GRADLE_KEYS,
     .variable = "GRADLE_USER_HOME"},
    {".curlrc", SETTINGS_IN_HOME, FORMAT_LINES, .keys = CURL_KEYS},
    {"curlrc", SETTINGS_IN_CONFIG, FORMAT_LINES, .keys = CURL_KEYS},
    {".wgetrc", SETTINGS_IN_HOME, FORMAT_LINES, .keys = CURL_KEYS},
    {".pypirc", SETTINGS_IN_HOME, FORMAT_LINES, "repository index-servers ca_cert", .is_guarded = true,
     .has_tokens = true},
    {"gh/hosts.yml", SETTINGS_IN_CONFIG, FORMAT_YAML, "git_protocol", .is_guarded = true,
     .variable = "GH_CONFIG_DIR", .has_tokens = true, .has_host_sections = true},
    {"gh/config.yml", SETTINGS_IN_CONFIG, FORMAT_YAML, ALL, .is_guarded = true, .variable = "GH_CONFIG_DIR"},
    {".git-credentials", SETTINGS_IN_HOME, FORMAT_URLS, ALL, .is_guarded = true, .has_tokens = true},
    {"git/credentials", SETTINGS_IN_CONFIG, FORMAT_URLS, ALL, .is_guarded = true, .has_tokens = true},
    {".netrc", SETTINGS_IN_HOME, FORMAT_NETRC, "", .is_guarded = true, .has_tokens = true,
     .has_host_sections = true},
};

const char SETTINGS_TOKEN_KEYS[] =
    "*_authToken *_auth *_password token password oauth_token npmAuthToken npmAuthIdent";
const char SETTINGS_USER_KEYS[] = "user username login //*:username";
const char SETTINGS_ADDRESS_KEYS[] = "url repository registry npmRegistryServer";
const char SETTINGS_REGISTRY_KEYS[] = "registry @*:registry npmRegistryServer";
const char SETTINGS_PROXY_KEYS[] = "proxy https-proxy https_proxy httpsProxy httpProxy --proxy -x";

const char *settings_usual_host(const char *section, const char *key) {
    if (same_text(section, "[pypi]") || same_text(section, "[testpypi]")) {
        return section[1] == 'p' ? "upload.pypi.org" : "test.pypi.org";
    }
    return word_in(key, "_authToken _auth npmAuthToken npmAuthIdent") ? "registry.npmjs.org" : NULL;
}

void settings_files_of_user(const struct places *places, struct arena *arena, const char *const *environment,
                            settings_visitor *visit, void *context) {
    for (const struct settings_kind *file = FILES; file < FILES + COUNT(FILES); file++) {
        const char *named = file->variable ? environment_get(environment, file->variable) : NULL;
        if (!file->has_tokens && file->keys != CURL_KEYS) {
            continue;
        }
        if (named && named[0] == '/') {
            visit(context, file, path_join(arena, named, path_basename(file->name)));
            continue;
        }
        if (file->where & SETTINGS_IN_HOME) {
            visit(context, file, path_join(arena, places->home, file->name));
        }
        if (file->where & SETTINGS_IN_CONFIG) {
            visit(context, file, path_join(arena, places->config_home, file->name));
        }
    }
}

void settings_files_of_project(const struct places *places, struct arena *arena, settings_visitor *visit,
                               void *context) {
    for (const struct settings_kind *file = FILES; file < FILES + COUNT(FILES); file++) {
        if (file->has_tokens && (file->where & SETTINGS_ABOVE_PROJECT)) {
            visit(context, file, path_join(arena, places->project, file->name));
        }
    }
}

/* People keep such files in a dotfiles folder, and link to them. */
static bool leads_to(const struct places *places, struct arena *arena, const char *folder, const char *name,
                     const char *real) {
    return same_text(path_resolve_from(arena, folder, name, places->project), real);
}

static bool is_at(const struct settings_kind *file, const struct places *places, struct arena *arena,
                  const char *real, const char *const *environment) {
    const char *named = file->variable ? environment_get(environment, file->variable) : NULL;
    if (named && named[0] == '/') {
        return leads_to(places, arena, "/", path_join(arena, named, path_basename(file->name)), real);
    }
    return ((file->where & SETTINGS_IN_HOME) && leads_to(places, arena, places->home, file->name, real)) ||
           ((file->where & SETTINGS_IN_CONFIG) &&
            leads_to(places, arena, places->config_home, file->name, real)) ||
           ((file->where & SETTINGS_ABOVE_PROJECT) && same_text(path_basename(real), file->name) &&
            path_below(places->project, path_parent(arena, real)));
}

const struct settings_kind *settings_file_at(const struct places *places, struct arena *arena,
                                             const char *real, const char *called,
                                             const char *const *environment) {
    if (path_below(real, places->project)) {
        return NULL;
    }
    const char *name = path_basename(called ? called : real);
    for (const struct settings_kind *file = FILES; file < FILES + COUNT(FILES); file++) {
        if (strcmp(name, path_basename(file->name)) == 0 && is_at(file, places, arena, real, environment)) {
            return file;
        }
    }
    return NULL;
}
