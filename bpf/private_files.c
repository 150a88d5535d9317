// SPDX-License-Identifier: GPL-2.0
/*
 * private-files: open only to a domain that owns them, and to root outside any policy. A TLS key
 * that a group shares stays open to that group's other services.
 *
 * A descriptor belongs to the whole process, so each use of one is judged too. That costs every
 * read and write in the system, and TLS keys alone do without: their domain opens one only while no
 * other code can use its descriptors, and the hooks judge the two ways to pass a descriptor on.
 */
#include "bpf/events.h"
#include "bpf/key_readers.h"
#include "bpf/private_keys.h"
#include "bpf/privilege.h"
#include "bpf/witness.h"
#include "sdk/abi/hook_calls.h"

/* Deeper than any path that the kernel can name. */
#define MAX_DEPTH 4096
/* For a path that was renamed during the walk. Nobody owns it. */
#define MOVED 1
/* No thread can block SIGKILL and SIGSTOP. */
#define ALL_SIGNALS (~(1UL << 8 | 1UL << 18))
#define MAX_LOOP (1U << 23)

/* False if every private file is a TLS domain's. The hooks named kw_use_* are then left out. */
const volatile bool judges_use;

struct path_set {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 1); /* The daemon sizes each set, and swaps it in whole. */
    __uint(key_size, sizeof(__u64));
    __uint(value_size, sizeof(__u32)); /* enum kw_path_mark */
};

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
    __uint(max_entries, 1);
    __type(key, __u32);
    __array(values, struct path_set);
} kw_private SEC(".maps");

struct inner_path_set {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, KW_MAX_CONTAINER_MARKS);
    __uint(key_size, sizeof(__u64));
    __uint(value_size, sizeof(__u32));
};

/* The marks of all containers. Empty until a policy needs them; then the daemon edits the set. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
    __uint(max_entries, 1);
    __type(key, __u32);
    __array(values, struct inner_path_set);
} kw_inner_marks SEC(".maps");

/* The files that were opened as private ones. Reads and writes of all others cost no walk. */
struct {
    __uint(type, BPF_MAP_TYPE_INODE_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, __u32);
} kw_opened SEC(".maps");

struct walk {
    const struct dentry *dentry;
    __u64 key;
    __u64 weight;
    __u32 wanted; /* The marks that count at this step. */
    __u32 found;
};

static __always_inline __u32 value_in(void *slots, __u64 key)
{
    const __u32 first = 0;
    void *set = bpf_map_lookup_elem(slots, &first);
    const __u32 *value = set ? bpf_map_lookup_elem(set, &key) : NULL;

    return value ? *value : 0;
}

/* No container's mark is an audit's. Global, so that its branches don't multiply a hook's. */
__noinline __u32 kw_marks(__u64 key)
{
    const __u32 inner = value_in(&kw_inner_marks, key);

    return (value_in(&kw_private, key) & (inner ? ~KW_PATH_AUDITED : ~0)) | inner;
}

/* The id of an owner's grant. */
__noinline __u64 kw_grant_of(__u64 path)
{
    const __u64 low = kw_grant_key(path, 0);
    const __u64 high = kw_grant_key(path, 1);
    const __u64 id = (__u64)value_in(&kw_private, high) << 32 | value_in(&kw_private, low);

    return id ? id : (__u64)value_in(&kw_inner_marks, high) << 32 | value_in(&kw_inner_marks, low);
}

static __always_inline __u64 key_of_name(const void *name)
{
    struct kw_name_words words = {};

    bpf_probe_read_kernel_str(&words, sizeof(words), name);
    return kw_name_key(&words);
}

/* Moves to the parent, and gives the key of the name that it left. False at the root. */
static __always_inline bool step_up(struct walk *walk, __u64 *name)
{
    const struct dentry *dentry = walk->dentry;

    walk->dentry = BPF_CORE_READ(dentry, d_parent);
    if (!walk->dentry || walk->dentry == dentry)
        return false;
    *name = key_of_name(BPF_CORE_READ(dentry, d_name.name));
    return true;
}

static long add_name(__u32 depth, struct walk *walk)
{
    __u64 name;

    if (!step_up(walk, &name))
        return 1;
    walk->key += name * walk->weight;
    walk->weight *= KW_PATH_FACTOR;
    return 0;
}

static long look_and_remove_name(__u32 depth, struct walk *walk)
{
    __u64 name;

    walk->found = kw_marks(walk->key) & walk->wanted;
    if (walk->found || !step_up(walk, &name))
        return 1;
    walk->key = (walk->key - name) * KW_PATH_FACTOR_INVERSE;
    walk->wanted = KW_PATH_PRIVATE;
    return 0;
}

/* Global, as is kw_owns(), so that the verifier checks it only once for each hook. */
__noinline __u64 kw_walk(__u64 entry, __u32 also)
{
    const struct dentry *dentry = (const void *)entry;
    struct walk walk = {.dentry = dentry, .weight = 1, .wanted = KW_PATH_PRIVATE | also};
    const __u64 root = kw_root_key(BPF_CORE_READ(dentry, d_sb, s_dev));

    bpf_loop(MAX_DEPTH, add_name, &walk, 0);
    walk.key += root * walk.weight;
    walk.dentry = dentry;
    bpf_loop(MAX_DEPTH, look_and_remove_name, &walk, 0);
    if (walk.found)
        return walk.key;
    return walk.key == root ? 0 : MOVED;
}

/* The key of the nearest private path at or above the entry, or 0. */
static __always_inline __u64 find_private(const struct dentry *dentry, __u32 also)
{
    __u64 path = MOVED;

    for (int tries = 0; tries < 4 && path == MOVED; tries++)
        path = kw_walk(as_number(dentry), also);
    return path;
}

/* On Linux 6.1, overlayfs opens the real file under the overlay's name for it. */
static __always_inline const struct dentry *real_entry(const struct file *file)
{
    const struct dentry *dentry = BPF_CORE_READ(file, f_path.dentry);
    const struct inode *inode = BPF_CORE_READ(file, f_inode);
    const void *alias;

    if (BPF_CORE_READ(dentry, d_inode) == inode)
        return dentry;
    alias = BPF_CORE_READ(inode, i_dentry.first);
    if (!alias)
        return dentry;
    if (bpf_core_field_exists(struct dentry___flat, d_alias))
        return alias - bpf_core_field_offset(struct dentry___flat, d_alias);
    return alias - bpf_core_field_offset(struct dentry, d_u.d_alias);
}

__noinline int kw_owns(__u64 path)
{
    const struct kw_standing *standing = standing_of(current_task());
    const struct kw_enrolment *enrolment = enrolment_of(standing, current_task()->group_leader);

    if (!standing || !standing->vouched_for)
        return false;
    for (__u32 i = 0; enrolment && i < KW_MAX_DOMAINS && i < enrolment->domain_count; i++) {
        const struct kw_enrolled_domain *domain = &enrolment->domains[i];
        const __u64 key = kw_owner_key(path, standing->policy_id, key_of_name(domain->name));

        if ((kw_marks(key) & KW_PATH_OWNER) && holds_witness(domain))
            return true;
    }
    return false;
}

/* USE is of a descriptor that the task's own user opened. */
enum access { OPEN_TO_READ, USE, USE_OF_ANOTHERS, CHANGE };

static __always_inline bool has_private_files(void)
{
    const __u32 first = 0;

    return bpf_map_lookup_elem(&kw_private, &first) || bpf_map_lookup_elem(&kw_inner_marks, &first);
}

/* A helper matches no policy, so it may renew a key as it could without Keywall. */
static __always_inline bool is_free_root(void)
{
    struct task_struct *task = current_task();
    const struct kw_standing *standing = standing_of(task);

    return (!standing || is_followed(standing)) && may_debug_anything(task->real_cred);
}

static __always_inline bool lists(__u64 policy_id, __u64 path)
{
    return kw_marks(kw_policy_key(path, policy_id)) & KW_PATH_OWNER;
}

/* Otherwise a process of the service could have cron, say, read the key for it. */
static __always_inline bool is_user_of_service(__u64 path)
{
    const struct kw_key_user user = this_user(path);
    const __u64 *policy_id = bpf_map_lookup_elem(&kw_key_users, &user);

    return policy_id && lists(*policy_id, path);
}

/* The mode that counts is that of the file's policy, not of the caller's. */
static __always_inline int refuse_file(struct kw_task *record, __u64 path, const void *name,
                                       bool audited)
{
    const bool has_grant = record && record->now.stage >= KW_STAGE_STARTING;
    struct kw_standing judged = {
        .grant_id = has_grant ? record->now.grant_id : kw_grant_of(path),
        .grant_flags = audited ? KW_GRANT_AUDIT : 0,
        .reported = has_grant ? record->now.reported : 0,
    };
    const int answer =
        refuse(&judged,
               (struct violation){.cause = KW_CAUSE_PRIVATE_FILE, .error = EACCES, .detail = name});

    if (has_grant)
        record->now.reported = judged.reported;
    return answer;
}

/* Until the thread itself changes this, no other thread and no handler can use its descriptors. */
static __always_inline bool is_alone(void)
{
    const struct task_struct *task = current_task();

    return task->files->count.counter == 1 && task->blocked.sig[0] == ALL_SIGNALS;
}

/* The hook's answer to the current task. Global, as above. */
__noinline int kw_answer(__u64 path, __u64 entry, __u32 also, __u32 access)
{
    const struct dentry *dentry = (const void *)entry;
    const void *name = BPF_CORE_READ(dentry, d_name.name);
    struct kw_task *record = record_of(current_task());
    const __u32 marks = kw_marks(path);
    const bool audited = (marks & (KW_PATH_AUDITED | also)) == KW_PATH_AUDITED;
    const bool reads_key = access == OPEN_TO_READ && (marks & KW_PATH_TLS_KEY);
    const __u64 service = record && lists(record->now.policy_id, path) ? record->now.policy_id : 0;
    bool allowed;

    if (kw_owns(path)) {
        if (!judges_use && !is_alone())
            return -KW_ANSWER_NOT_ALONE;
        if (reads_key)
            note_user(path, service);
        return 0;
    }
    allowed = is_free_root() ||
              (access <= USE && (marks & (KW_PATH_TLS_KEY | KW_PATH_CLOSED)) == KW_PATH_TLS_KEY &&
               !service && is_shared(BPF_CORE_READ(dentry, d_inode)) && !is_user_of_service(path));
    if (reads_key && (allowed || audited))
        note_read(path, service);
    if (allowed && reads_key && service && record)
        report(&record->now, &(struct violation){.cause = KW_CAUSE_EXPOSED_KEY, .detail = name});
    /* Nothing remembers that a task under no grant has had its event in audit mode. */
    if (allowed ||
        (audited && (access == USE || access == USE_OF_ANOTHERS) && !standing_of(current_task())))
        return 0;
    return refuse_file(record, path, name, audited);
}

static __always_inline int judge(__u64 path, const struct dentry *dentry, __u32 also,
                                 enum access access)
{
    const int answer = path ? kw_answer(path, as_number(dentry), also, access) : 0;

    /* The verifier knows nothing of what a global function returns. */
    if (answer == -KW_ANSWER_NOT_ALONE)
        return -KW_ANSWER_NOT_ALONE;
    return answer ? -EACCES : 0;
}

static __always_inline int guard_entry(const struct dentry *dentry, __u32 also)
{
    if (!has_private_files() || is_free_root())
        return 0;
    return judge(find_private(dentry, also), dentry, also, CHANGE);
}

static __always_inline bool may_be_key(const struct inode *inode)
{
    return kw_marks(kw_hint_key(inode->i_ino));
}

/* No directory is private to a TLS domain, so most names need no walk. */
static __always_inline bool may_be_private(const void *name)
{
    return judges_use || kw_marks(kw_leaf_key(key_of_name(name)));
}

/* The key of the private path that covers an open file, or 0. Global, as above. */
__noinline __u64 kw_find_file(__u64 open_file, __u64 entry)
{
    const struct inode *inode = BPF_CORE_READ((const struct file *)open_file, f_inode);
    const struct dentry *dentry = (const void *)entry;
    __u64 path = 0;

    if (may_be_private(BPF_CORE_READ(dentry, d_name.name)))
        path = find_private(dentry, 0);
    if (path || BPF_CORE_READ(inode, i_nlink) < 2)
        return path;
    path = kw_inode_key(BPF_CORE_READ(inode, i_sb, s_dev), BPF_CORE_READ(inode, i_ino));
    return kw_marks(path) & KW_PATH_PRIVATE ? path : 0;
}

static __always_inline __u64 find_file(const struct file *file, const struct dentry *dentry)
{
    return kw_find_file(as_number(file), as_number(dentry));
}

static __always_inline int guard_descriptor(struct file *file, bool only_of_key)
{
    const struct dentry *dentry;
    bool is_own;
    __u64 path;

    if (!has_private_files() || is_free_root())
        return 0;
    dentry = real_entry(file);
    is_own = BPF_CORE_READ(file, f_cred, uid.val) == (__u32)bpf_get_current_uid_gid();
    path = find_file(file, dentry);
    if (only_of_key && !(kw_marks(path) & KW_PATH_TLS_KEY))
        return 0;
    return judge(path, dentry, 0, is_own ? USE : USE_OF_ANOTHERS);
}

static __always_inline int guard_use(struct file *file)
{
    return bpf_inode_storage_get(&kw_opened, file->f_inode, NULL, 0) ? guard_descriptor(file, false)
                                                                     : 0;
}

HOOK("lsm/file_open", kw_own_open, struct file *file)
{
    const struct dentry *dentry;
    bool is_free;
    __u64 path;

    if (!has_private_files())
        return 0;
    is_free = is_free_root();
    if (is_free && !record_of(current_task()) && !may_be_key(file->f_inode))
        return 0;
    /* Every open comes here, and these plain loads cost far less than those below. */
    dentry = file->f_path.dentry;
    if (dentry->d_inode == file->f_inode && file->f_inode->i_nlink < 2 &&
        !may_be_private(dentry->d_name.name))
        return 0;
    dentry = real_entry(file);
    path = find_file(file, dentry);
    if (path && !is_free &&
        !bpf_inode_storage_get(&kw_opened, file->f_inode, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE))
        return -ENOMEM;
    return judge(path, dentry, 0, file->f_mode & FMODE_READ ? OPEN_TO_READ : CHANGE);
}

/* Over a socket, or by pidfd_getfd, which a thread may aim at another. */
HOOK("lsm/file_receive", kw_own_receive, struct file *file)
{
    return guard_descriptor(file, judges_use);
}

struct inheritance {
    struct file **files;
    __u64 policy_id;
    __u64 key; /* The path of a key that the policy lists, once one is found. */
    const void *name;
};

static long look_for_key(__u32 number, struct inheritance *inherited)
{
    const struct dentry *dentry;
    const struct file *file = NULL;
    __u64 path;

    bpf_probe_read_kernel(&file, sizeof(void *), inherited->files + number);
    if (!file || !(BPF_CORE_READ(file, f_mode) & FMODE_READ))
        return 0;
    dentry = real_entry(file);
    path = find_file(file, dentry);
    if (!path || !lists(inherited->policy_id, path))
        return 0;
    inherited->key = path;
    inherited->name = BPF_CORE_READ(dentry, d_name.name);
    return 1;
}

/* A service may not start with its key open. The kill lands before its first instruction. */
HOOK("lsm/bprm_committing_creds", kw_own_inherit, struct linux_binprm *bprm)
{
    const struct task_struct *task = current_task();
    const __u32 count = task->files->fdt->max_fds;
    struct kw_task *record = record_of(current_task());
    struct inheritance inherited = {.files = BPF_CORE_READ(task, files, fdt, fd)};
    struct kw_standing *next;

    if (!record || !(record->next.grant_flags & KW_RULE_HAS_KEYS))
        return 0;
    next = &record->next;
    inherited.policy_id = next->policy_id;
    bpf_loop(count < MAX_LOOP ? count : MAX_LOOP, look_for_key, &inherited, 0);
    if (!inherited.key)
        return 0;
    if (is_followed(next) && may_debug_anything(bprm->cred)) {
        note_read(inherited.key, next->policy_id);
        report(next, &(struct violation){.cause = KW_CAUSE_EXPOSED_KEY, .detail = inherited.name});
    } else {
        kill_process(next, KW_CAUSE_PRIVATE_FILE, inherited.name);
    }
    return 0;
}

HOOK("lsm/file_permission", kw_use_transfer, struct file *file)
{
    return guard_use(file);
}

HOOK("lsm/mmap_file", kw_use_map, struct file *file)
{
    return is_given(file) ? guard_use(file) : 0;
}

HOOK("lsm/file_ioctl", kw_use_ioctl, struct file *file)
{
    return guard_use(file);
}

/* Older kernels ask the hook above for a 32-bit call too. */
HOOK("?lsm/file_ioctl_compat", kw_use_ioctl_32, struct file *file)
{
    return guard_use(file);
}

HOOK("lsm/file_lock", kw_use_lock, struct file *file)
{
    return guard_use(file);
}

#define GUARD_ENTRY(hook, also)                                                                    \
    HOOK("lsm/inode_" #hook, kw_own_##hook, struct inode *directory, struct dentry *dentry)        \
    {                                                                                              \
        return guard_entry(dentry, also);                                                          \
    }

GUARD_ENTRY(create, 0)
GUARD_ENTRY(mknod, 0)
GUARD_ENTRY(mkdir, 0)
GUARD_ENTRY(unlink, 0)
GUARD_ENTRY(rmdir, 0)
/* A link in the place of a directory above would lead the domain to a file that isn't private. */
GUARD_ENTRY(symlink, KW_PATH_ANCESTOR)

HOOK("lsm/inode_link", kw_own_link, struct dentry *from, struct inode *directory, struct dentry *to)
{
    return guard_entry(from, 0) || guard_entry(to, KW_PATH_ANCESTOR) ? -EACCES : 0;
}

HOOK("lsm/inode_rename", kw_own_rename, struct inode *from_directory, struct dentry *from,
     struct inode *to_directory, struct dentry *to)
{
    return guard_entry(from, KW_PATH_ANCESTOR) || guard_entry(to, KW_PATH_ANCESTOR) ? -EACCES : 0;
}

/* Covers truncate, chmod and chown. Later kernels pass another argument before the entry. */
HOOK("lsm/inode_setattr", kw_own_setattr, struct dentry *dentry)
{
    return guard_entry(dentry, 0);
}

HOOK("lsm/inode_setattr", kw_own_idmapped_setattr, struct mnt_idmap *idmap, struct dentry *dentry)
{
    return guard_entry(dentry, 0);
}
