# Made by scripts/record-demo.mjs.
apiVersion: v1
kind: NodeList
items:
  - metadata:
      name: metal-1
      uid: f8606634-7bb7-4f8c-b7d9-b5a26ffdff41
      resourceVersion: "298"
      creationTimestamp: 2026-12-25T10:37:03Z
      labels:
        kubernetes.io/hostname: metal-1
      annotations:
        machine.openshift.io/machine: openshift-machine-api/rack-a-metal-1
        node.alpha.kubernetes.io/ttl: "0"
        volumes.kubernetes.io/controller-managed-attach-detach: "true"
      finalizers:
        - metal3.io/capbm
    spec:
      providerID: baremetalhost:///openshift-machine-api/blade-1/898d6709-fb0a-43d0-af37-560a76c5afaa
    status:
      capacity:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      allocatable:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      conditions:
        - type: MemoryPressure
          status: "False"
          lastHeartbeatTime: 2026-12-25T10:37:03Z
          lastTransitionTime: 2026-12-25T10:37:03Z
          reason: KubeletHasSufficientMemory
        - type: DiskPressure
          status: "False"
          lastHeartbeatTime: 2026-12-25T10:37:03Z
          lastTransitionTime: 2026-12-25T10:37:03Z
          reason: KubeletHasNoDiskPressure
        - type: PIDPressure
          status: "False"
          lastHeartbeatTime: 2026-12-25T10:37:03Z
          lastTransitionTime: 2026-12-25T10:37:03Z
          reason: KubeletHasSufficientPID
        - type: Ready
          status: "True"
          lastHeartbeatTime: 2026-12-25T10:37:03Z
          lastTransitionTime: 2026-12-25T10:37:03Z
          reason: KubeletReady
          message: kubelet is posting ready status
      daemonEndpoints:
        kubeletEndpoint:
          Port: 0
      nodeInfo:
        machineID: ""
        systemUUID: ""
        bootID: ""
        kernelVersion: ""
        osImage: ""
        containerRuntimeVersion: ""
        kubeletVersion: ""
        kubeProxyVersion: ""
        operatingSystem: ""
        architecture: ""
  - metadata:
      name: metal-2
      uid: 6b7e652c-35e1-4dee-9b95-d43d08b80b9e
      resourceVersion: "297"
      creationTimestamp: 2026-12-25T10:37:03Z
      labels:
        kubernetes.io/hostname: metal-2
      annotations:
        machine.openshift.io/machine: openshift-machine-api/rack-a-metal-2
        node.alpha.kubernetes.io/ttl: "0"
        volumes.kubernetes.io/controller-managed-attach-detach: "true"
      finalizers:
        - metal3.io/capbm
    spec:
      providerID: baremetalhost:///openshift-machine-api/blade-2/8243ae68-3423-4187-a409-23de9a262529
    status:
      capacity:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      allocatable:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      conditions:
        - type: MemoryPressure
          status: "False"
          lastHeartbeatTime: 2026-12-25T10:37:03Z
          lastTransitionTime: 2026-12-25T10:37:03Z
          reason: KubeletHasSufficientMemory
        - type: DiskPressure
          status: "False"
          lastHeartbeatTime: 2026-12-25T10:37:03Z
          lastTransitionTime: 2026-12-25T10:37:03Z
          reason: KubeletHasNoDiskPressure
        - type: PIDPressure
          status: "False"
          lastHeartbeatTime: 2026-12-25T10:37:03Z
          lastTransitionTime: 2026-12-25T10:37:03Z
          reason: KubeletHasSufficientPID
        - type: Ready
          status: "True"
          lastHeartbeatTime: 2026-12-25T10:37:03Z
          lastTransitionTime: 2026-12-25T10:37:03Z
          reason: KubeletReady
          message: kubelet is posting ready status
      daemonEndpoints:
        kubeletEndpoint:
          Port: 0
      nodeInfo:
        machineID: ""
        systemUUID: ""
        bootID: ""
        kernelVersion: ""
        osImage: ""
        containerRuntimeVersion: ""
        kubeletVersion: ""
        kubeProxyVersion: ""
        operatingSystem: ""
        architecture: ""
  - metadata:
      name: metal-3
      uid: ec925fcf-5d25-452c-9e46-d741c642e5a3
      resourceVersion: "349"
      creationTimestamp: 2026-12-25T10:37:03Z
      deletionTimestamp: 2026-12-25T10:37:04Z
      deletionGracePeriodSeconds: 0
      labels:
        kubernetes.io/hostname: metal-3
      annotations:
        machine.openshift.io/machine: openshift-machine-api/rack-a-metal-3
        node.alpha.kubernetes.io/ttl: "0"
        volumes.kubernetes.io/controller-managed-attach-detach: "true"
      finalizers:
        - metal3.io/capbm
    spec:
      providerID: baremetalhost:///openshift-machine-api/blade-3/4e4b0179-b25d-42a8-bb06-dd5982a8ad34
      taints:
        - key: node.kubernetes.io/unreachable
          effect: NoExecute
          timeAdded: 2026-12-25T10:37:17Z
        - key: node.kubernetes.io/unreachable
          effect: NoSchedule
          timeAdded: 2026-12-25T10:37:17Z
    status:
      capacity:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      allocatable:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      conditions:
        - type: MemoryPressure
          status: Unknown
          lastHeartbeatTime: 2026-12-25T10:37:04Z
          lastTransitionTime: 2026-12-25T10:37:17Z
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
        - type: DiskPressure
          status: Unknown
          lastHeartbeatTime: 2026-12-25T10:37:04Z
          lastTransitionTime: 2026-12-25T10:37:17Z
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
        - type: PIDPressure
          status: Unknown
          lastHeartbeatTime: 2026-12-25T10:37:04Z
          lastTransitionTime: 2026-12-25T10:37:17Z
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
        - type: Ready
          status: Unknown
          lastHeartbeatTime: 2026-12-25T10:37:04Z
          lastTransitionTime: 2026-12-25T10:37:17Z
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
      daemonEndpoints:
        kubeletEndpoint:
          Port: 0
      nodeInfo:
        machineID: ""
        systemUUID: ""
        bootID: ""
        kernelVersion: ""
        osImage: ""
        containerRuntimeVersion: ""
        kubeletVersion: ""
        kubeProxyVersion: ""
        operatingSystem: ""
        architecture: ""
  - metadata:
      name: worker-1
      uid: 4d0f07fc-a41c-49f8-834a-3cd66652ceba
      resourceVersion: "249"
      creationTimestamp: 2026-12-25T10:37:01Z
      labels:
        kubernetes.io/hostname: worker-1
        pool: worker
      annotations:
        node.alpha.kubernetes.io/ttl: "0"
        volumes.kubernetes.io/controller-managed-attach-detach: "true"
    spec:
      providerID: aws:///eu-west-1a/i-013029f9e83d15b3d
    status:
      capacity:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      allocatable:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      conditions:
        - type: MemoryPressure
          status: "False"
          lastHeartbeatTime: 2026-12-25T10:37:01Z
          lastTransitionTime: 2026-12-25T10:37:01Z
          reason: KubeletHasSufficientMemory
        - type: DiskPressure
          status: "False"
          lastHeartbeatTime: 2026-12-25T10:37:01Z
          lastTransitionTime: 2026-12-25T10:37:01Z
          reason: KubeletHasNoDiskPressure
        - type: PIDPressure
          status: "False"
          lastHeartbeatTime: 2026-12-25T10:37:01Z
          lastTransitionTime: 2026-12-25T10:37:01Z
          reason: KubeletHasSufficientPID
        - type: Ready
          status: "True"
          lastHeartbeatTime: 2026-12-25T10:37:01Z
          lastTransitionTime: 2026-12-25T10:37:01Z
          reason: KubeletReady
          message: kubelet is posting ready status
      daemonEndpoints:
        kubeletEndpoint:
          Port: 0
      nodeInfo:
        machineID: ""
        systemUUID: ""
        bootID: ""
        kernelVersion: ""
        osImage: ""
        containerRuntimeVersion: ""
        kubeletVersion: ""
        kubeProxyVersion: ""
        operatingSystem: ""
        architecture: ""
  - metadata:
      name: worker-2
      uid: 9f4412cb-3d45-4f5c-b9bc-985084b0b8de
      resourceVersion: "340"
      creationTimestamp: 2026-12-25T10:37:01Z
      labels:
        kubernetes.io/hostname: worker-2
        pool: worker
      annotations:
        node.alpha.kubernetes.io/ttl: "0"
        volumes.kubernetes.io/controller-managed-attach-detach: "true"
    spec:
      providerID: aws:///eu-west-1a/i-01ce9fa3f65c172f1
      taints:
        - key: node.kubernetes.io/unreachable
          effect: NoSchedule
          timeAdded: 2026-12-25T10:37:14Z
        - key: node.kubernetes.io/unreachable
          effect: NoExecute
          timeAdded: 2026-12-25T10:37:14Z
    status:
      capacity:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      allocatable:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      conditions:
        - type: MemoryPressure
          status: Unknown
          lastHeartbeatTime: 2026-12-25T10:37:01Z
          lastTransitionTime: 2026-12-25T10:37:14Z
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
        - type: DiskPressure
          status: Unknown
          lastHeartbeatTime: 2026-12-25T10:37:01Z
          lastTransitionTime: 2026-12-25T10:37:14Z
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
        - type: PIDPressure
          status: Unknown
          lastHeartbeatTime: 2026-12-25T10:37:01Z
          lastTransitionTime: 2026-12-25T10:37:14Z
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
        - type: Ready
          status: Unknown
          lastHeartbeatTime: 2026-12-25T10:37:01Z
          lastTransitionTime: 2026-12-25T10:37:14Z
          reason: NodeStatusUnknown
          message: Kubelet stopped posting node status.
      daemonEndpoints:
        kubeletEndpoint:
          Port: 0
      nodeInfo:
        machineID: ""
        systemUUID: ""
        bootID: ""
        kernelVersion: ""
        osImage: ""
        containerRuntimeVersion: ""
        kubeletVersion: ""
        kubeProxyVersion: ""
        operatingSystem: ""
        architecture: ""
      volumesInUse:
        - kubernetes.io/csi/ebs.csi.aws.com^vol-02c4e1c12fbfb8ae5
      volumesAttached:
        - name: kubernetes.io/csi/ebs.csi.aws.com^vol-02c4e1c12fbfb8ae5
          devicePath: ""
  - metadata:
      name: worker-3
      uid: 82b486fc-bdf1-47aa-af1a-d39785728aac
      resourceVersion: "250"
      creationTimestamp: 2026-12-25T10:37:01Z
      labels:
        kubernetes.io/hostname: worker-3
        pool: worker
      annotations:
        node.alpha.kubernetes.io/ttl: "0"
        volumes.kubernetes.io/controller-managed-attach-detach: "true"
    spec:
      providerID: aws:///eu-west-1a/i-01a093e229c85a7d0
    status:
      capacity:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      allocatable:
        cpu: "16"
        memory: 64Gi
        pods: "110"
      conditions:
        - type: MemoryPressure
          status: "False"
          lastHeartbeatTime: 2026-12-25T10:37:01Z
          lastTransitionTime: 2026-12-25T10:37:01Z
          reason: KubeletHasSufficientMemory
        - type: DiskPressure
          status: "False"
          lastHeartbeatTime: 2026-12-25T10:37:01Z
          lastTransitionTime: 2026-12-25T10:37:01Z
          reason: KubeletHasNoDiskPressure
        - type: PIDPressure
          status: "False"
          lastHeartbeatTime: 2026-12-25T10:37:01Z
          lastTransitionTime: 2026-12-25T10:37:01Z
          reason: KubeletHasSufficientPID
        - type: Ready
          status: "True"
          lastHeartbeatTime: 2026-12-25T10:37:01Z
          lastTransitionTime: 2026-12-25T10:37:01Z
          reason: KubeletReady
          message: kubelet is posting ready status
      daemonEndpoints:
        kubeletEndpoint:
          Port: 0
      nodeInfo:
        machineID: ""
        systemUUID: ""
        bootID: ""
        kernelVersion: ""
        osImage: ""
        containerRuntimeVersion: ""
        kubeletVersion: ""
        kubeProxyVersion: ""
        operatingSystem: ""
        architecture: ""
---
apiVersion: coordination.k8s.io/v1
kind: LeaseList
items:
  - metadata:
      name: metal-1
      namespace: kube-node-lease
      uid: a291eb5e-af35-413e-bb74-efdfecb0dacc
      resourceVersion: "381"
      creationTimestamp: 2026-12-25T10:37:03Z
      ownerReferences:
        - apiVersion: v1
          kind: Node
          name: metal-1
          uid: f8606634-7bb7-4f8c-b7d9-b5a26ffdff41
    spec:
      holderIdentity: metal-1
      leaseDurationSeconds: 12
      renewTime: 2026-12-25T10:37:27.103000Z
  - metadata:
      name: metal-2
      namespace: kube-node-lease
      uid: 21f53d53-c786-4cef-9db1-6057a2126c8a
      resourceVersion: "380"
      creationTimestamp: 2026-12-25T10:37:03Z
      ownerReferences:
        - apiVersion: v1
          kind: Node
          name: metal-2
          uid: 6b7e652c-35e1-4dee-9b95-d43d08b80b9e
    spec:
      holderIdentity: metal-2
      leaseDurationSeconds: 12
      renewTime: 2026-12-25T10:37:27.103000Z
  - metadata:
      name: metal-3
      namespace: kube-node-lease
      uid: 8f574071-dc6a-435b-a099-33e2ef985902
      resourceVersion: "293"
      creationTimestamp: 2026-12-25T10:37:03Z
      ownerReferences:
        - apiVersion: v1
          kind: Node
          name: metal-3
          uid: ec925fcf-5d25-452c-9e46-d741c642e5a3
    spec:
      holderIdentity: metal-3
      leaseDurationSeconds: 12
      renewTime: 2026-12-25T10:37:04.012000Z
  - metadata:
      name: worker-1
      namespace: kube-node-lease
      uid: 9c23e6c4-5f2c-43d0-b56e-d35f946ec74f
      resourceVersion: "382"
      creationTimestamp: 2026-12-25T10:37:01Z
      ownerReferences:
        - apiVersion: v1
          kind: Node
          name: worker-1
          uid: 4d0f07fc-a41c-49f8-834a-3cd66652ceba
    spec:
      holderIdentity: worker-1
      leaseDurationSeconds: 12
      renewTime: 2026-12-25T10:37:27.103000Z
  - metadata:
      name: worker-2
      namespace: kube-node-lease
      uid: 243687a2-f4c4-4fef-ade3-8dd77b2ce4d9
      resourceVersion: "268"
      creationTimestamp: 2026-12-25T10:37:01Z
      ownerReferences:
        - apiVersion: v1
          kind: Node
          name: worker-2
          uid: 9f4412cb-3d45-4f5c-b9bc-985084b0b8de
    spec:
      holderIdentity: worker-2
      leaseDurationSeconds: 12
      renewTime: 2026-12-25T10:37:02.478000Z
  - metadata:
      name: worker-3
      namespace: kube-node-lease
      uid: d0e907a9-44a7-40bd-8205-a300d4b03ef5
      resourceVersion: "379"
      creationTimestamp: 2026-12-25T10:37:01Z
      ownerReferences:
        - apiVersion: v1
          kind: Node
          name: worker-3
          uid: 82b486fc-bdf1-47aa-af1a-d39785728aac
    spec:
      holderIdentity: worker-3
      leaseDurationSeconds: 12
      renewTime: 2026-12-25T10:37:27.103000Z
---
apiVersion: v1
kind: NamespaceList
items:
  - metadata:
      name: default
      uid: 6ef370bc-893e-427d-b170-64a9acc59d35
      resourceVersion: "15"
      creationTimestamp: 2026-12-25T10:36:56Z
      labels:
        kubernetes.io/metadata.name: default
    spec:
      finalizers:
        - kubernetes
    status:
      phase: Active
  - metadata:
      name: kube-node-lease
      uid: e181b8b6-a866-44cb-b416-f1e940579558
      resourceVersion: "27"
      creationTimestamp: 2026-12-25T10:36:56Z
      labels:
        kubernetes.io/metadata.name: kube-node-lease
    spec:
      finalizers:
        - kubernetes
    status:
      phase: Active
  - metadata:
      name: kube-public
      uid: a6965c90-8f43-4e47-80b0-dd86d98f37f9
      resourceVersion: "13"
      creationTimestamp: 2026-12-25T10:36:56Z
      labels:
        kubernetes.io/metadata.name: kube-public
    spec:
      finalizers:
        - kubernetes
    status:
      phase: Active
  - metadata:
      name: kube-system
      uid: aeae012b-c594-4ddb-b564-5ee10f4eb5e2
      resourceVersion: "3"
      creationTimestamp: 2026-12-25T10:36:56Z
      labels:
        kubernetes.io/metadata.name: kube-system
    spec:
      finalizers:
        - kubernetes
    status:
      phase: Active
  - metadata:
      name: openshift-machine-api
      uid: 2c272fc2-dd9e-42df-bb47-48db567539fd
      resourceVersion: "220"
      creationTimestamp: 2026-12-25T10:37:01Z
      labels:
        kubernetes.io/metadata.name: openshift-machine-api
    spec:
      finalizers:
        - kubernetes
    status:
      phase: Active
  - metadata:
      name: shop
      uid: 7c6e1d94-ef31-4264-a8cb-236109a4fef6
      resourceVersion: "215"
      creationTimestamp: 2026-12-25T10:37:01Z
      labels:
        kubernetes.io/metadata.name: shop
    spec:
      finalizers:
        - kubernetes
    status:
      phase: Active
---
apiVersion: v1
kind: PodList
items:
  - metadata:
      name: postgres-0
      generateName: postgres-
      namespace: shop
      uid: 7c7b9456-656d-4d36-8d91-5334a6365caa
      resourceVersion: "352"
      generation: 2
      creationTimestamp: 2026-12-25T10:37:02Z
      deletionTimestamp: 2026-12-25T10:37:22Z
      deletionGracePeriodSeconds: 5
      labels:
        app: postgres
        apps.kubernetes.io/pod-index: "0"
        controller-revision-hash: postgres-7f9544d957
        statefulset.kubernetes.io/pod-name: postgres-0
      ownerReferences:
        - apiVersion: apps/v1
          kind: StatefulSet
          name: postgres
          uid: df5dba17-7fea-4933-b41a-e38e6d3ee0b4
          controller: true
          blockOwnerDeletion: true
    spec:
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: data-postgres-0
      containers:
        - name: postgres
          image: registry.example/postgres:1.0
          resources: {}
          volumeMounts:
            - name: data
              mountPath: /data
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          imagePullPolicy: IfNotPresent
      restartPolicy: Always
      terminationGracePeriodSeconds: 5
      dnsPolicy: ClusterFirst
      nodeSelector:
        pool: worker
      nodeName: worker-2
      securityContext: {}
      hostname: postgres-0
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchExpressions:
                  - key: kubernetes.io/hostname
                    operator: In
                    values:
                      - worker-2
      schedulerName: default-scheduler
      tolerations:
        - key: node.kubernetes.io/not-ready
          operator: Exists
          effect: NoExecute
          tolerationSeconds: 2
        - key: node.kubernetes.io/unreachable
          operator: Exists
          effect: NoExecute
          tolerationSeconds: 2
      priority: 0
      enableServiceLinks: true
      preemptionPolicy: PreemptLowerPriority
    status:
      phase: Running
      conditions:
        - type: Initialized
          status: "True"
          lastProbeTime: null
          lastTransitionTime: 2026-12-25T10:37:02Z
        - type: ContainersReady
          status: "True"
          lastProbeTime: null
          lastTransitionTime: 2026-12-25T10:37:02Z
        - type: Ready
          status: "False"
          lastProbeTime: null
          lastTransitionTime: 2026-12-25T10:37:14Z
        - type: PodScheduled
          status: "True"
          lastProbeTime: null
          lastTransitionTime: 2026-12-25T10:37:02Z
        - type: DisruptionTarget
          observedGeneration: 1
          status: "True"
          lastProbeTime: null
          lastTransitionTime: 2026-12-25T10:37:17Z
          reason: DeletionByTaintManager
          message: "Taint manager: deleting due to NoExecute taint"
      startTime: 2026-12-25T10:37:02Z
      containerStatuses:
        - name: postgres
          state:
            running:
              startedAt: 2026-12-25T10:37:02Z
          lastState: {}
          ready: true
          restartCount: 0
          image: registry.example/postgres:1.0
          imageID: ""
          started: true
      qosClass: BestEffort
---
apiVersion: v1
kind: EventList
items:
  - metadata:
      name: metal-1.18f478d8d59475fc
      namespace: default
      uid: 08dc99c1-fc74-4c0d-9dda-089ffe01bd01
      resourceVersion: "290"
      creationTimestamp: 2026-12-25T10:37:03Z
    involvedObject:
      kind: Node
      name: metal-1
      uid: f8606634-7bb7-4f8c-b7d9-b5a26ffdff41
      apiVersion: v1
    reason: RegisteredNode
    message: "Node metal-1 event: Registered Node metal-1 in Controller"
    source:
      component: node-controller
    firstTimestamp: 2026-12-25T10:37:03Z
    lastTimestamp: 2026-12-25T10:37:03Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: node-controller
    reportingInstance: ""
  - metadata:
      name: metal-2.18f478d8d59456b7
      namespace: default
      uid: 0c02aabc-7d98-4eec-9013-c1e4a35ae07a
      resourceVersion: "289"
      creationTimestamp: 2026-12-25T10:37:03Z
    involvedObject:
      kind: Node
      name: metal-2
      uid: 6b7e652c-35e1-4dee-9b95-d43d08b80b9e
      apiVersion: v1
    reason: RegisteredNode
    message: "Node metal-2 event: Registered Node metal-2 in Controller"
    source:
      component: node-controller
    firstTimestamp: 2026-12-25T10:37:03Z
    lastTimestamp: 2026-12-25T10:37:03Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: node-controller
    reportingInstance: ""
  - metadata:
      name: metal-3.18f478d8d593ca56
      namespace: default
      uid: 018b181c-9426-4924-aa2d-fc5ec33538cc
      resourceVersion: "287"
      creationTimestamp: 2026-12-25T10:37:03Z
    involvedObject:
      kind: Node
      name: metal-3
      uid: ec925fcf-5d25-452c-9e46-d741c642e5a3
      apiVersion: v1
    reason: RegisteredNode
    message: "Node metal-3 event: Registered Node metal-3 in Controller"
    source:
      component: node-controller
    firstTimestamp: 2026-12-25T10:37:03Z
    lastTimestamp: 2026-12-25T10:37:03Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: node-controller
    reportingInstance: ""
  - metadata:
      name: worker-1.18f478d85ddedb26
      namespace: default
      uid: 7184ef26-c90c-4530-a465-0ae25695f198
      resourceVersion: "248"
      creationTimestamp: 2026-12-25T10:37:01Z
    involvedObject:
      kind: Node
      name: worker-1
      uid: 4d0f07fc-a41c-49f8-834a-3cd66652ceba
      apiVersion: v1
    reason: RegisteredNode
    message: "Node worker-1 event: Registered Node worker-1 in Controller"
    source:
      component: node-controller
    firstTimestamp: 2026-12-25T10:37:01Z
    lastTimestamp: 2026-12-25T10:37:01Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: node-controller
    reportingInstance: ""
  - metadata:
      name: worker-2.18f478d85de0f3c7
      namespace: default
      uid: 70fedb5f-2f7d-49c6-ac23-3b6d3bfefce2
      resourceVersion: "252"
      creationTimestamp: 2026-12-25T10:37:02Z
    involvedObject:
      kind: Node
      name: worker-2
      uid: 9f4412cb-3d45-4f5c-b9bc-985084b0b8de
      apiVersion: v1
    reason: RegisteredNode
    message: "Node worker-2 event: Registered Node worker-2 in Controller"
    source:
      component: node-controller
    firstTimestamp: 2026-12-25T10:37:01Z
    lastTimestamp: 2026-12-25T10:37:01Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: node-controller
    reportingInstance: ""
  - metadata:
      name: worker-2.18f478db66d5523e
      namespace: default
      uid: 850a8d68-81a9-408a-827c-0c1c7c9ac04a
      resourceVersion: "335"
      creationTimestamp: 2026-12-25T10:37:14Z
    involvedObject:
      kind: Node
      name: worker-2
      uid: 9f4412cb-3d45-4f5c-b9bc-985084b0b8de
      apiVersion: v1
    reason: NodeNotReady
    message: "Node worker-2 status is now: NodeNotReady"
    source:
      component: node-controller
    firstTimestamp: 2026-12-25T10:37:14Z
    lastTimestamp: 2026-12-25T10:37:14Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: node-controller
    reportingInstance: ""
  - metadata:
      name: worker-3.18f478d85de0d9d5
      namespace: default
      uid: 733a221d-b6a9-4460-992d-60330e81a21f
      resourceVersion: "251"
      creationTimestamp: 2026-12-25T10:37:02Z
    involvedObject:
      kind: Node
      name: worker-3
      uid: 82b486fc-bdf1-47aa-af1a-d39785728aac
      apiVersion: v1
    reason: RegisteredNode
    message: "Node worker-3 event: Registered Node worker-3 in Controller"
    source:
      component: node-controller
    firstTimestamp: 2026-12-25T10:37:01Z
    lastTimestamp: 2026-12-25T10:37:01Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: node-controller
    reportingInstance: ""
  - metadata:
      name: postgres-0.18f478d86fd44d5f
      namespace: shop
      uid: 9056613c-4cb4-405c-ab61-05efc3e9ba81
      resourceVersion: "261"
      creationTimestamp: 2026-12-25T10:37:02Z
    involvedObject:
      kind: Pod
      namespace: shop
      name: postgres-0
      uid: 7c7b9456-656d-4d36-8d91-5334a6365caa
      apiVersion: v1
      resourceVersion: "255"
    reason: Scheduled
    message: Successfully assigned shop/postgres-0 to worker-2
    source: {}
    firstTimestamp: null
    lastTimestamp: null
    type: Normal
    eventTime: 2026-12-25T10:37:02.212097Z
    action: Binding
    reportingComponent: default-scheduler
    reportingInstance: default-scheduler-vm
  - metadata:
      name: postgres-0.18f478d8935e50e1
      namespace: shop
      uid: 21f3e29b-e96b-4ad5-bd24-53ac64903d00
      resourceVersion: "269"
      creationTimestamp: 2026-12-25T10:37:02Z
    involvedObject:
      kind: Pod
      namespace: shop
      name: postgres-0
      uid: 7c7b9456-656d-4d36-8d91-5334a6365caa
      apiVersion: v1
      resourceVersion: "256"
    reason: SuccessfulAttachVolume
    message: 'AttachVolume.Attach succeeded for volume
      "pvc-ac1de1e8-f858-4a90-a9e1-1a547b52929c" '
    source:
      component: attachdetach-controller
    firstTimestamp: 2026-12-25T10:37:02Z
    lastTimestamp: 2026-12-25T10:37:02Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: attachdetach-controller
    reportingInstance: ""
  - metadata:
      name: postgres-0.18f478db6a8ed288
      namespace: shop
      uid: 66fd98e2-3d17-491c-9acf-7d5b9a82bafd
      resourceVersion: "339"
      creationTimestamp: 2026-12-25T10:37:15Z
    involvedObject:
      kind: Pod
      namespace: shop
      name: postgres-0
      uid: 7c7b9456-656d-4d36-8d91-5334a6365caa
      apiVersion: v1
      resourceVersion: "271"
    reason: NodeNotReady
    message: Node is not ready
    source:
      component: node-controller
    firstTimestamp: 2026-12-25T10:37:15Z
    lastTimestamp: 2026-12-25T10:37:15Z
    count: 1
    type: Warning
    eventTime: null
    reportingComponent: node-controller
    reportingInstance: ""
  - metadata:
      name: postgres-0.18f478dbeec25a84
      namespace: shop
      uid: 0cd85edc-e158-48ed-b45e-b7f6905e65eb
      resourceVersion: "350"
      creationTimestamp: 2026-12-25T10:37:17Z
    involvedObject:
      kind: Pod
      namespace: shop
      name: postgres-0
      apiVersion: v1
    reason: TaintManagerEviction
    message: Marking for deletion Pod shop/postgres-0
    source:
      component: taint-eviction-controller
    firstTimestamp: 2026-12-25T10:37:17Z
    lastTimestamp: 2026-12-25T10:37:17Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: taint-eviction-controller
    reportingInstance: ""
  - metadata:
      name: postgres.18f478d86d68768a
      namespace: shop
      uid: ebe6aba9-d88f-43b9-9f6f-f95757f72928
      resourceVersion: "257"
      creationTimestamp: 2026-12-25T10:37:02Z
    involvedObject:
      kind: StatefulSet
      namespace: shop
      name: postgres
      uid: df5dba17-7fea-4933-b41a-e38e6d3ee0b4
      apiVersion: apps/v1
      resourceVersion: "253"
    reason: SuccessfulCreate
    message: create Pod postgres-0 in StatefulSet postgres successful
    source:
      component: statefulset-controller
    firstTimestamp: 2026-12-25T10:37:02Z
    lastTimestamp: 2026-12-25T10:37:02Z
    count: 1
    type: Normal
    eventTime: null
    reportingComponent: statefulset-controller
    reportingInstance: ""
---
apiVersion: v1
kind: PersistentVolumeList
items:
  - metadata:
      name: pvc-ac1de1e8-f858-4a90-a9e1-1a547b52929c
      uid: 68076f8b-4de6-470f-97d8-51be15b5f466
      resourceVersion: "244"
      creationTimestamp: 2026-12-25T10:37:01Z
      annotations:
        pv.kubernetes.io/provisioned-by: ebs.csi.aws.com
      finalizers:
        - kubernetes.io/pv-protection
    spec:
      capacity:
        storage: 20Gi
      csi:
        driver: ebs.csi.aws.com
        volumeHandle: vol-02c4e1c12fbfb8ae5
      accessModes:
        - ReadWriteOnce
      claimRef:
        kind: PersistentVolumeClaim
        namespace: shop
        name: data-postgres-0
        uid: 35416255-4478-4a3f-b6f0-30dffd87e853
        apiVersion: v1
        resourceVersion: "241"
      persistentVolumeReclaimPolicy: Delete
      storageClassName: ebs.csi.aws.com
      volumeMode: Filesystem
    status:
      phase: Bound
      lastPhaseTransitionTime: 2026-12-25T10:37:01Z
---
apiVersion: v1
kind: PersistentVolumeClaimList
items:
  - metadata:
      name: data-postgres-0
      namespace: shop
      uid: 35416255-4478-4a3f-b6f0-30dffd87e853
      resourceVersion: "246"
      creationTimestamp: 2026-12-25T10:37:01Z
      annotations:
        pv.kubernetes.io/bind-completed: yes
      finalizers:
        - kubernetes.io/pvc-protection
    spec:
      accessModes:
        - ReadWriteOnce
      resources:
        requests:
          storage: 20Gi
      volumeName: pvc-ac1de1e8-f858-4a90-a9e1-1a547b52929c
      storageClassName: ebs.csi.aws.com
      volumeMode: Filesystem
    status:
      phase: Bound
      accessModes:
        - ReadWriteOnce
      capacity:
        storage: 20Gi
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachmentList
items:
  - metadata:
      name: csi-17dc78fc06aff2bc583b2f8acbb038d7256f622c4899aff7254ffe6515220037
      uid: fd1637fb-5dc4-4520-8b96-f1dcdc58ef13
      resourceVersion: "265"
      creationTimestamp: 2026-12-25T10:37:02Z
      finalizers:
        - external-attacher/ebs-csi-aws-com
    spec:
      attacher: ebs.csi.aws.com
      source:
        persistentVolumeName: pvc-ac1de1e8-f858-4a90-a9e1-1a547b52929c
      nodeName: worker-2
    status:
      attached: true
---
apiVersion: storage.k8s.io/v1
kind: StorageClassList
items:
  - metadata:
      name: ebs.csi.aws.com
      uid: 54eca926-53e6-47a1-b8f2-c39c9aafb944
      resourceVersion: "237"
      creationTimestamp: 2026-12-25T10:37:01Z
    provisioner: ebs.csi.aws.com
    reclaimPolicy: Delete
    volumeBindingMode: Immediate
---
apiVersion: storage.k8s.io/v1
kind: CSIDriverList
items:
  - metadata:
      name: ebs.csi.aws.com
      uid: 12b3d0bb-c83c-4565-87d6-506426173910
      resourceVersion: "231"
      creationTimestamp: 2026-12-25T10:37:01Z
    spec:
      attachRequired: true
      podInfoOnMount: false
      volumeLifecycleModes:
        - Persistent
      storageCapacity: false
      fsGroupPolicy: ReadWriteOnceWithFSType
      requiresRepublish: false
      seLinuxMount: false
---
apiVersion: storage.k8s.io/v1
kind: CSINodeList
items: []
---
apiVersion: apps/v1
kind: DeploymentList
items: []
---
apiVersion: apps/v1
kind: ReplicaSetList
items: []
---
apiVersion: apps/v1
kind: StatefulSetList
items:
  - metadata:
      name: postgres
      namespace: shop
      uid: df5dba17-7fea-4933-b41a-e38e6d3ee0b4
      resourceVersion: "353"
      generation: 1
      creationTimestamp: 2026-12-25T10:37:02Z
    spec:
      replicas: 1
      selector:
        matchLabels:
          app: postgres
      template:
        metadata:
          labels:
            app: postgres
        spec:
          volumes:
            - name: data
              persistentVolumeClaim:
                claimName: data-postgres-0
          containers:
            - name: postgres
              image: registry.example/postgres:1.0
              resources: {}
              volumeMounts:
                - name: data
                  mountPath: /data
              terminationMessagePath: /dev/termination-log
              terminationMessagePolicy: File
              imagePullPolicy: IfNotPresent
          restartPolicy: Always
          terminationGracePeriodSeconds: 5
          dnsPolicy: ClusterFirst
          nodeSelector:
            pool: worker
          securityContext: {}
          affinity:
            nodeAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
                - weight: 100
                  preference:
                    matchExpressions:
                      - key: kubernetes.io/hostname
                        operator: In
                        values:
                          - worker-2
          schedulerName: default-scheduler
      serviceName: ""
      podManagementPolicy: OrderedReady
      updateStrategy:
        type: RollingUpdate
        rollingUpdate:
          partition: 0
      revisionHistoryLimit: 10
      persistentVolumeClaimRetentionPolicy:
        whenDeleted: Retain
        whenScaled: Retain
    status:
      observedGeneration: 1
      replicas: 1
      currentRevision: postgres-7f9544d957
      updateRevision: postgres-7f9544d957
      collisionCount: 0
      availableReplicas: 0
---
apiVersion: apps/v1
kind: DaemonSetList
items: []
---
apiVersion: batch/v1
kind: JobList
items: []
---
apiVersion: policy/v1
kind: PodDisruptionBudgetList
items: []
---
apiVersion: apiregistration.k8s.io/v1
kind: APIServiceList
items: []
---
apiVersion: machine.openshift.io/v1beta1
kind: MachineList
items:
  - apiVersion: machine.openshift.io/v1beta1
    kind: Machine
    metadata:
      annotations:
        metal3.io/BareMetalHost: openshift-machine-api/blade-1
      creationTimestamp: 2026-12-25T10:37:03Z
      generation: 1
      name: rack-a-metal-1
      namespace: openshift-machine-api
      resourceVersion: "279"
      uid: c279a911-23b2-4fc4-9fc6-0b4bb585fb40
    spec:
      providerID: baremetalhost:///openshift-machine-api/blade-1/898d6709-fb0a-43d0-af37-560a76c5afaa
    status:
      nodeRef:
        kind: Node
        name: metal-1
      phase: Running
  - apiVersion: machine.openshift.io/v1beta1
    kind: Machine
    metadata:
      annotations:
        metal3.io/BareMetalHost: openshift-machine-api/blade-2
      creationTimestamp: 2026-12-25T10:37:03Z
      generation: 1
      name: rack-a-metal-2
      namespace: openshift-machine-api
      resourceVersion: "277"
      uid: 38c7d04d-dc21-42b4-a457-986a6e04671e
    spec:
      providerID: baremetalhost:///openshift-machine-api/blade-2/8243ae68-3423-4187-a409-23de9a262529
    status:
      nodeRef:
        kind: Node
        name: metal-2
      phase: Running
---
apiVersion: cluster.x-k8s.io/v1
kind: MachineList
items: []
---
apiVersion: metal3.io/v1alpha1
kind: BareMetalHostList
items:
  - apiVersion: metal3.io/v1alpha1
    kind: BareMetalHost
    metadata:
      creationTimestamp: 2026-12-25T10:37:03Z
      generation: 1
      name: blade-1
      namespace: openshift-machine-api
      resourceVersion: "274"
      uid: 898d6709-fb0a-43d0-af37-560a76c5afaa
    spec:
      consumerRef:
        apiVersion: machine.openshift.io/v1beta1
        kind: Machine
        name: rack-a-metal-1
        namespace: openshift-machine-api
      online: true
    status:
      poweredOn: true
      provisioning:
        state: provisioned
  - apiVersion: metal3.io/v1alpha1
    kind: BareMetalHost
    metadata:
      creationTimestamp: 2026-12-25T10:37:03Z
      generation: 1
      name: blade-2
      namespace: openshift-machine-api
      resourceVersion: "275"
      uid: 8243ae68-3423-4187-a409-23de9a262529
    spec:
      consumerRef:
        apiVersion: machine.openshift.io/v1beta1
        kind: Machine
        name: rack-a-metal-2
        namespace: openshift-machine-api
      online: true
    status:
      poweredOn: true
      provisioning:
        state: provisioned
---
apiVersion: karpenter.sh/v1
kind: NodeClaimList
items: []
