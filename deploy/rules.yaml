# Made from the code by "npm run generate".
read:
  - apiGroups:
      - ""
    resources:
      - nodes
      - namespaces
      - pods
      - events
      - persistentvolumes
      - persistentvolumeclaims
      - resourcequotas
      - services
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - storage.k8s.io
    resources:
      - volumeattachments
      - storageclasses
      - csidrivers
      - csinodes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apps
    resources:
      - deployments
      - replicasets
      - statefulsets
      - daemonsets
      - controllerrevisions
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - batch
    resources:
      - jobs
      - cronjobs
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - policy
    resources:
      - poddisruptionbudgets
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiregistration.k8s.io
    resources:
      - apiservices
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - networking.k8s.io
    resources:
      - ingresses
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - admissionregistration.k8s.io
    resources:
      - mutatingwebhookconfigurations
      - validatingwebhookconfigurations
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - certificates.k8s.io
    resources:
      - certificatesigningrequests
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - snapshot.storage.k8s.io
    resources:
      - volumesnapshots
      - volumesnapshotcontents
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - machine.openshift.io
    resources:
      - machines
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - machineconfiguration.openshift.io
    resources:
      - machineconfigpools
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - route.openshift.io
    resources:
      - routes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - cluster.x-k8s.io
    resources:
      - machines
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - metal3.io
    resources:
      - baremetalhosts
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - karpenter.sh
    resources:
      - nodeclaims
      - nodepools
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - longhorn.io
    resources:
      - volumes
      - replicas
      - nodes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ceph.rook.io
    resources:
      - cephclusters
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - velero.io
    resources:
      - podvolumerestores
      - datadownloads
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - argoproj.io
    resources:
      - applications
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - gateway.networking.k8s.io
    resources:
      - httproutes
    verbs:
      - get
      - list
      - watch
readIn:
  kube-node-lease:
    - apiGroups:
        - coordination.k8s.io
      resources:
        - leases
      verbs:
        - get
        - list
        - watch
  kube-system:
    - apiGroups:
        - coordination.k8s.io
      resources:
        - leases
      verbs:
        - get
        - list
        - watch
anyFix:
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
identities:
  - apiGroups:
      - authorization.k8s.io
    resources:
      - subjectaccessreviews
    verbs:
      - create
fixes:
  fence-node:
    - apiGroups:
        - ""
      resources:
        - nodes
      verbs:
        - patch
  power-on-node: []
  unfence-node:
    - apiGroups:
        - ""
      resources:
        - nodes
      verbs:
        - patch
  cordon-node:
    - apiGroups:
        - ""
      resources:
        - nodes
      verbs:
        - patch
  uncordon-node:
    - apiGroups:
        - ""
      resources:
        - nodes
      verbs:
        - patch
  drain-node:
    - apiGroups:
        - ""
      resources:
        - nodes
      verbs:
        - patch
    - apiGroups:
        - ""
      resources:
        - pods/eviction
      verbs:
        - create
  delete-attachment:
    - apiGroups:
        - storage.k8s.io
      resources:
        - volumeattachments
      verbs:
        - delete
  remove-finalizer:
    - apiGroups:
        - ""
      resources:
        - nodes
      verbs:
        - patch
    - apiGroups:
        - ""
      resources:
        - pods
      verbs:
        - patch
    - apiGroups:
        - storage.k8s.io
      resources:
        - volumeattachments
      verbs:
        - patch
  retain-volume:
    - apiGroups:
        - ""
      resources:
        - persistentvolumes
      verbs:
        - patch
  expand-claim:
    - apiGroups:
        - ""
      resources:
        - persistentvolumeclaims
      verbs:
        - patch
  delete-finished-pods:
    - apiGroups:
        - ""
      resources:
        - pods
      verbs:
        - delete
  force-delete-pod:
    - apiGroups:
        - ""
      resources:
        - pods
      verbs:
        - delete
  replace-pod:
    - apiGroups:
        - ""
      resources:
        - pods
      verbs:
        - delete
  roll-back:
    - apiGroups:
        - apps
      resources:
        - deployments
      verbs:
        - patch
  restart-workload:
    - apiGroups:
        - apps
      resources:
        - deployments
        - statefulsets
        - daemonsets
      verbs:
        - patch
  delete-job:
    - apiGroups:
        - batch
      resources:
        - jobs
      verbs:
        - delete
