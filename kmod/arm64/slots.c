// SPDX-License-Identifier: GPL-2.0
/*
 * KPAC's remote-core system call: a thread on a CPU of its own polls a page in each process.
 *
 * KPAC gives each CPU its own page at one address, which takes a top-level page table for each CPU.
 * A module can't do that, so here all the threads of a process share the slots.
 */
#include <linux/anon_inodes.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/module.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/version.h>

#include "key.h"
#include "slots.h"

#define SLOTS (1 << KW_SIGN_SLOT_BITS)
/* Bounds the time of one round. Further processes trap. */
#define MAX_CLIENTS 256

struct client {
	struct list_head link;
	struct kw_sign_slot *slots;
	siphash_key_t key;
};

static int service_cpu = -1;
module_param(service_cpu, int, 0444);
MODULE_PARM_DESC(service_cpu, "A CPU that signs for processes whose policy allows it (default: none)");

/* Any user can write a policy, and one client is enough to keep the CPU busy. */
static unsigned int service_group;
module_param(service_group, uint, 0444);
MODULE_PARM_DESC(service_group, "The ID of a group that may use that CPU, as root may (default: 0)");

static struct task_struct *service;
/* Guards the list and its length. */
static DEFINE_SPINLOCK(clients_lock);
static LIST_HEAD(clients);
static unsigned int client_count;

/* The process can write all of a slot. Nothing here waits for it, or indexes by it. */
static void serve(const struct client *client)
{
	struct kw_sign_slot *slot;

	for (slot = client->slots; slot < client->slots + SLOTS; slot++) {
		/* Pairs with the process's release of its request. */
		u64 asked = smp_load_acquire(&slot->asked);

		if (asked == READ_ONCE(slot->answered))
			continue;
		WRITE_ONCE(slot->result, kw_sign(&client->key, READ_ONCE(slot->pointer),
						 READ_ONCE(slot->context)));
		/* Pairs with the acquire in the process's wait. */
		smp_store_release(&slot->answered, asked);
	}
}

static int poll_clients(void *unused)
{
	const struct client *client;

	while (!kthread_should_stop()) {
		if (!READ_ONCE(client_count)) {
			set_current_state(TASK_IDLE);
			if (!READ_ONCE(client_count) && !kthread_should_stop())
				schedule();
			__set_current_state(TASK_RUNNING);
		}
		spin_lock(&clients_lock);
		list_for_each_entry(client, &clients, link)
			serve(client);
		spin_unlock(&clients_lock);
		cpu_relax();
		cond_resched();
	}
	return 0;
}

static struct client *new_client(void)
{
	struct client *client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);
	int i;

	if (!client)
		return NULL;
	client->slots = (void *)get_zeroed_page(GFP_KERNEL_ACCOUNT);
	if (!client->slots) {
		kfree(client);
		return NULL;
	}
	INIT_LIST_HEAD(&client->link);
	client->key = kw_signer()->key;
	/* A wait that began before a fork mustn't take one of the child's answers for its own. */
	for (i = 0; i < SLOTS; i++) {
		client->slots[i].asked = get_random_u64();
		client->slots[i].answered = client->slots[i].asked;
	}
	return client;
}

static void free_client(struct client *client)
{
	free_page((unsigned long)client->slots);
	kfree_sensitive(client);
}

/* Two threads may fault at once. Returns the client that the mapping ends up with. */
static struct client *admit(struct vm_area_struct *vma, struct client *client)
{
	int i;

	spin_lock(&clients_lock);
	if (vma->vm_private_data) {
		spin_unlock(&clients_lock);
		free_client(client);
		return vma->vm_private_data;
	}
	if (client_count < MAX_CLIENTS) {
		list_add_tail(&client->link, &clients);
		WRITE_ONCE(client_count, client_count + 1);
	} else {
		for (i = 0; i < SLOTS; i++)
			client->slots[i].owner = 1;
	}
	vma->vm_private_data = client;
	spin_unlock(&clients_lock);
	wake_up_process(service);
	return client;
}

static vm_fault_t slots_fault(struct vm_fault *fault)
{
	struct client *client;

	if (fault->pgoff || fault->vma->vm_mm != current->mm || !kw_has_key() ||
	    !(kw_signer()->flags & KW_SIGN_SERVICE_CORE))
		return VM_FAULT_SIGBUS;
	client = new_client();
	if (!client)
		return VM_FAULT_OOM;
	fault->page = virt_to_page(admit(fault->vma, client)->slots);
	get_page(fault->page);
	return 0;
}

/* Fork copies no page tables for this kind of mapping, so the child faults and gets its own. */
static void slots_open(struct vm_area_struct *vma)
{
	vma->vm_private_data = NULL;
}

static void slots_close(struct vm_area_struct *vma)
{
	struct client *client = vma->vm_private_data;

	if (!client)
		return;
	spin_lock(&clients_lock);
	if (!list_empty(&client->link)) {
		list_del(&client->link);
		WRITE_ONCE(client_count, client_count - 1);
	}
	spin_unlock(&clients_lock);
	free_client(client);
}

static int slots_mremap(struct vm_area_struct *vma)
{
	return -EINVAL;
}

static const struct vm_operations_struct mapping_operations = {
	.open = slots_open,
	.close = slots_close,
	.mremap = slots_mremap,
	.fault = slots_fault,
};

static int slots_mmap(struct file *file, struct vm_area_struct *vma)
{
	if (vma_pages(vma) != 1)
		return -EINVAL;
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
	vma->vm_flags |= VM_DONTEXPAND | VM_DONTDUMP;
#else
	vm_flags_set(vma, VM_DONTEXPAND | VM_DONTDUMP);
#endif
	vma->vm_ops = &mapping_operations;
	return 0;
}

static const struct file_operations file_operations = {
	.owner = THIS_MODULE,
	.mmap = slots_mmap,
};

static bool may_be_served(void)
{
	return uid_eq(current_euid(), GLOBAL_ROOT_UID) || in_group_p(KGIDT_INIT(service_group));
}

long kw_slots_map(bool served)
{
	struct file *file;
	long address;

	/* A module whose init fails is freed, whoever holds it. */
	if (READ_ONCE(THIS_MODULE->state) != MODULE_STATE_LIVE)
		return -EAGAIN;
	if (served && !(service && may_be_served()))
		return -ENODEV;
	file = anon_inode_getfile("[keywall]", &file_operations, NULL, O_RDWR);
	if (IS_ERR(file))
		return PTR_ERR(file);
	address = vm_mmap(file, 0, PAGE_SIZE, served ? PROT_READ | PROT_WRITE : PROT_NONE,
			  MAP_SHARED, 0);
	fput(file);
	return address;
}

int kw_service_start(void)
{
	struct task_struct *thread;

	if (!gid_valid(KGIDT_INIT(service_group))) {
		pr_err("service_group=%u is not a group\n", service_group);
		return -EINVAL;
	}
	if (service_cpu == -1)
		return 0;
	if (service_cpu < 0 || service_cpu >= nr_cpu_ids || !cpu_online(service_cpu) ||
	    num_online_cpus() < 2) {
		pr_err("service_cpu=%d must name an online CPU, and not the only one\n", service_cpu);
		return -EINVAL;
	}
	thread = kthread_create(poll_clients, NULL, "keywall/%d", service_cpu);
	if (IS_ERR(thread))
		return PTR_ERR(thread);
	kthread_bind(thread, service_cpu);
	service = thread;
	wake_up_process(service);
	return 0;
}

void kw_service_stop(void)
{
	if (service)
		kthread_stop(service);
}
