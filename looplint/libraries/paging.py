"""How services page their listings, and the names that go with windows and batches."""

import re
from typing import NamedTuple

SECOND = "[1]"  # the items come after the token, in a pair


class SparseListing(NamedTuple):
    """A token API whose own documentation says that a page may be empty while more follow."""

    service: str
    methods: frozenset[str]  # none, if it is reached through a plain HTTP client
    items: frozenset[str]  # the fields of a reply that hold or count the items
    token: str  # text by which code that carries the token is known
    cure: str
    ends_without_token: bool


def _listing(service: str, methods: str, items: str, token: str, cure: str = "") -> SparseListing:
    advice = cure or f"stop only when the reply has no `{token}`"
    return SparseListing(
        service, frozenset(methods.split()), frozenset(items.split()), token, advice, not cure
    )


# The AWS entries follow the API descriptions in botocore's `service-2.json` files.
SPARSE_LISTINGS = (
    _listing("DynamoDB", "scan query", "Items Count", "LastEvaluatedKey"),
    _listing("DynamoDB", "execute_statement", "Items", "NextToken"),
    _listing("CloudWatch Logs", "filter_log_events", "events", "nextToken"),
    _listing(
        "CloudWatch Logs",
        "get_log_events",
        "events",
        "nextForwardToken",
        "stop only when `nextForwardToken` is the token that was sent",
    ),
    _listing(
        "CloudWatch Logs",
        "get_log_events",
        "events",
        "nextBackwardToken",
        "stop only when `nextBackwardToken` is the token that was sent",
    ),
    _listing(
        "a Kinesis or DynamoDB stream",
        "get_records",
        "Records",
        "NextShardIterator",
        "stop only when there is no `NextShardIterator` or, in Kinesis, when `MillisBehindLatest` is 0",
    ),
    _listing(
        "AWS Organizations",
        """list_accounts list_accounts_for_parent list_children list_create_account_status list_parents
        list_handshakes_for_account list_handshakes_for_organization list_organizational_units_for_parent
        list_policies_for_target list_roots list_targets_for_policy""",
        """Accounts Children CreateAccountStatuses Parents Handshakes OrganizationalUnits Policies Roots
        Targets""",
        "NextToken",
    ),
    _listing("Parameter Store", "get_parameters_by_path describe_parameters", "Parameters", "NextToken"),
    _listing("AWS Marketplace", "get_entitlements", "Entitlements", "NextToken"),
    _listing(
        "AWS Config",
        """describe_aggregate_compliance_by_config_rules describe_aggregate_compliance_by_conformance_packs
        get_aggregate_config_rule_compliance_summary get_aggregate_conformance_pack_compliance_summary""",
        """AggregateComplianceByConfigRules AggregateComplianceByConformancePacks AggregateComplianceCounts
        AggregateConformancePackComplianceSummaries""",
        "NextToken",
    ),
    _listing("Redis", "scan hscan sscan zscan", SECOND, "scan(", "stop only when the cursor is 0 again"),
    _listing("Google Drive", "files", "files", "nextPageToken"),
    _listing("Google Calendar", "events", "items", "nextPageToken"),
    _listing("Microsoft Graph", "", "value", "@odata.nextLink"),
    _listing("Kubernetes", "", "items", "._continue", "stop only when `metadata._continue` is empty"),
)

# Tokens that tell the service by themselves, whatever the request is called.
UNIQUE_TOKENS = frozenset("LastEvaluatedKey nextForwardToken nextBackwardToken NextShardIterator".split())
# Cursors whose names do not speak of pages: Elasticsearch's, LDAP's, Kubernetes' and those of timelines.
CURSOR_LABELS = frozenset("scroll_id paged_cookie _continue max_id since_id".split())
# Elasticsearch may give the same one for every page.
SCROLL_LABEL = "scroll_id"
# These name a position that the server keeps.
SERVERS_CURSOR = re.compile(r"(?i)(scroll|cursor)_?id|(operation|statement|query|result)_?handle")
# A name for the cursor itself, and not for a link or a flag.
TOKEN_NAME = re.compile(r"(?i)^(?!has|is_).*(cursor|token|marker|after)$")
# Google's discovery clients make the next request from the last one and its reply.
NEXT_REQUEST_SUFFIX = "_next"
HTTP_READS = frozenset("get post request".split())
# These add every row that they are given, so a row that is given twice is stored twice.
BULK_WRITES = frozenset(
    """bulk_create abulk_create insert_many bulk_insert bulk_insert_mappings executemany execute_values
    insert_rows insert_rows_json writerows writelines put_records send_message_batch send_messages
    add_documents add_texts""".split()
)

# Statements after which the same rows can be stored again.
EMPTYING_SQL = ("delete ", "truncate ", "drop ", "replace ", "insert or ", "insert ignore ", "update ")

# Called with no arguments, these make an empty container that keeps all it is given.
BUFFERS = frozenset("list dict set deque bytearray bytes str OrderedDict".split())
# These make an object that queues the commands it is given, until the second method sends them.
STAGERS = {"pipeline": "execute", "batch": "commit"}
# These make a figure of a container, and pass on none of its items.
AGGREGATES = frozenset("len sum min max mean fmean median average std stdev bool any all".split())

# Query methods that choose rows by their position, with the keyword of their first argument.
WINDOW_METHODS = {"offset": "offset", "skip": "skip", "slice": "start", "paginate": "page"}
PAGINATOR_METHODS = frozenset({"page", "get_page"})
# Under these names, a request is given a page number or an offset.
WINDOW_LABELS = frozenset(
    "page pagenumber pagenum pageno pageindex offset skip start startat startindex from".split()
)
FILTER_METHODS = frozenset({"filter", "filter_by", "where", "exclude", "find"})
# Whatever has one of these methods, or one of these names, is a query that has not been sent.
QUERY_METHODS = frozenset("order_by exclude select_related prefetch_related values_list filter_by".split())
QUERY_NAMES = frozenset({"queryset", "qs"})
# These read all rows at once, so that later changes do not move them.
SNAPSHOTS = frozenset("list tuple sorted set fetchall".split())
SAVES = frozenset("save asave bulk_update abulk_update".split())
MONGO_METHODS = frozenset("find delete_one delete_many update_one update_many".split())
