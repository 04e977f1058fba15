#include "policy/knowledge/guarded_names.h"

const char HOME_CREDENTIALS[] =
    ".ssh .gnupg .aws .azure .kube .docker/config.json .netrc .git-credentials .npmrc .pypirc .pgpass "
    ".password-store .vault-token .terraform.d/credentials.tfrc.json .gem/credentials .m2/settings.xml "
    ".cargo/credentials .cargo/credentials.toml .local/share/keyrings .local/share/opencode/auth.json "
    ".claude/.credentials.json .claude.json .codex/auth.json .gemini/oauth_creds.json .gemini/.env .mozilla";
const char CONFIG_CREDENTIALS[] = "gh gcloud git/credentials github-copilot op rclone google-chrome chromium";
const char HOME_START_UP[] =
    ".bashrc .bash_profile .bash_login .bash_logout .bash_aliases .bashrc.d .profile .zshrc .zshenv "
    ".zprofile "
    ".zlogin .zlogout .cshrc .kshrc .xprofile .pam_environment .tmux.conf .vimrc .local/bin bin "
    ".cargo/config .cargo/config.toml .cargo/env .pi .claude .codex .gemini";
const char CONFIG_START_UP[] = "fish git systemd autostart environment.d direnv opencode nvim";
const char SYSTEM_START_UP[] = "/etc/profile /etc/profile.d /etc/bash.bashrc /etc/bashrc /etc/zsh "
                               "/etc/environment /etc/gitconfig /etc/ld.so.preload /etc/crontab "
                               "/etc/cron.d /var/spool/cron /etc/systemd";
const char KERNEL_SETTINGS[] = "/proc/sys /sys/kernel /sys/fs/cgroup";
/* These are guarded in every folder, since an agent or direnv may be started in any. */
const char AGENT_SETTINGS[] =
    ".pi .claude .codex .gemini .opencode .mcp.json .envrc opencode.json opencode.jsonc";
