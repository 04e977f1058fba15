#include "policy/knowledge/tokens.h"

#include <string.h>

#include "policy/base/text.h"

static const char GITHUB_PREFIXES[] = "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_";

/* A host is listed only if the service alone decides what it answers: GitHub Pages and Spaces are not. */
#define NPM_VARIABLES "NPM_TOKEN NODE_AUTH_TOKEN NPM_AUTH_TOKEN YARN_NPM_AUTH_TOKEN"

const struct token_service TOKEN_SERVICES[] = {
    {"GITHUB_TOKEN GH_TOKEN GITHUB_PAT GITHUB_API_TOKEN GITHUB_PERSONAL_ACCESS_TOKEN "
     "HOMEBREW_GITHUB_API_TOKEN",
     GITHUB_PREFIXES, "NPM_TOKEN NODE_AUTH_TOKEN",
     "github.com *.github.com raw.githubusercontent.com gist.githubusercontent.com ghcr.io models.github.ai "
     "*.githubcopilot.com",
     "GH_HOST GITHUB_SERVER_URL GITHUB_API_URL", "github.* *.ghe.com"},
    {"GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN", GITHUB_PREFIXES, "", "", "GH_HOST", "github.*"},
    {"GITLAB_TOKEN GITLAB_ACCESS_TOKEN GITLAB_PRIVATE_TOKEN GL_TOKEN", "glpat- gldt-",
     "NPM_TOKEN NODE_AUTH_TOKEN", "gitlab.com registry.gitlab.com",
     "GITLAB_HOST GITLAB_URI GITLAB_URL GITLAB_API_HOST GL_HOST CI_SERVER_URL", "gitlab.* git.*"},
    {NPM_VARIABLES, "npm_", "", "registry.npmjs.org registry.yarnpkg.com",
     "npm_config_registry NPM_CONFIG_REGISTRY YARN_NPM_REGISTRY_SERVER", ""},
    {"PYPI_TOKEN PYPI_API_TOKEN POETRY_PYPI_TOKEN_PYPI MATURIN_PYPI_TOKEN", "pypi-",
     "TWINE_PASSWORD UV_PUBLISH_TOKEN UV_PUBLISH_PASSWORD FLIT_PASSWORD HATCH_INDEX_AUTH",
     "upload.pypi.org test.pypi.org", "TWINE_REPOSITORY_URL UV_PUBLISH_URL", ""},
    {"CARGO_REGISTRY_TOKEN", "cio", "", "crates.io", "", ""},
    {"HF_TOKEN HUGGING_FACE_HUB_TOKEN HUGGINGFACEHUB_API_TOKEN", "hf_", "",
     "huggingface.co *.huggingface.co hf.co", "HF_ENDPOINT HF_INFERENCE_ENDPOINT",
     "*.huggingface.cloud *.hf.space"},
    {"GEM_HOST_API_KEY", "rubygems_", "", "rubygems.org", "RUBYGEMS_HOST", ""},
    {"CLOUDFLARE_API_TOKEN", "", "", "api.cloudflare.com", "CLOUDFLARE_API_BASE_URL", ""},
    {"DIGITALOCEAN_TOKEN DIGITALOCEAN_ACCESS_TOKEN", "dop_v1_", "",
     "api.digitalocean.com registry.digitalocean.com", "", ""},
    {"NETLIFY_AUTH_TOKEN", "nfp_", "", "api.netlify.com", "", ""},
    {"VERCEL_TOKEN", "", "", "api.vercel.com vercel.com", "", ""},
    {0},
};

static size_t prefix_length(const char *prefixes, const char *value) {
    for (size_t length; *prefixes; prefixes += length + (prefixes[length] == ' ')) {
        length = strcspn(prefixes, " ");
        if (strncmp(value, prefixes, length) == 0) {
            return length;
        }
    }
    return 0;
}

bool token_variable_fits(const char *variable) {
    const char *last = strrchr(variable, '_');
    return last && word_in(last + 1, "TOKEN PAT PYPI PASSWORD AUTH KEY");
}

bool token_service_owns(const struct token_service *service, const char *variable, const char *value) {
    return word_in(variable, service->variables) ||
           (word_in(variable, service->shared_variables) && prefix_length(service->prefixes, value));
}

bool token_variable_is_for_npm(const char *variable) {
    return word_in(variable, NPM_VARIABLES);
}

size_t token_prefix_length(const char *value) {
    /* Those of services that have no row. Clients check them, or choose between test and live by them. */
    size_t length =
        prefix_length("sk_live_ sk_test_ rk_live_ rk_test_ sk-ant- sk- xoxb- xoxp- xapp- hvs.", value);
    for (const struct token_service *service = TOKEN_SERVICES; !length && service->variables; service++) {
        length = prefix_length(service->prefixes, value);
    }
    return length;
}
